/**
 * Gives the page of an adapter's test each token that the manifest expects a tab to hold.
 * @param {string[]} declared Such as `cookie:csrftoken`. @param {string} value
 */
export function plantTokens(declared, value) {
  for (const credential of declared) {
    const [kind, name] = credential.split(/:(.*)/s);
    if (kind === "cookie") document.cookie = `${name}=${value}; path=/`;
    else if (kind === "attr") document.documentElement.setAttribute(name, value);
    else {
      const fields = kind === "meta" ? { name, content: value } : { name, type: "hidden", value };
      document.documentElement.prepend(Object.assign(document.createElement(kind), fields));
    }
  }
}
