// Credentials that the tab itself holds, such as `cookie:csrftoken`. A confined adapter gets only their placeholders.

import { Failure } from "./replies.js";

/** @typedef {import("./context.js").Task} Task */

/** A shorter value could be an ordinary word of a reply. */
const SHORTEST_HIDDEN = 8;

/** @param {string} name */
function cookie(name) {
  const found = document.cookie.split("; ").find((pair) => pair.startsWith(`${name}=`));
  const value = found?.slice(name.length + 1).replace(/^"(.*)"$/, "$1");
  // Frameworks encode the cookie, and expect the header decoded.
  return value?.replace(/%([0-7][\da-f])/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
}

/** By kind: how to read one, and what to do if there is none. @type {Record<string, [(name: string) => unknown, string]>} */
const SOURCES = {
  cookie: [
    cookie,
    "Sign in. A cookie that is HttpOnly cannot be used; declare the page's `input:` or `meta:` instead.",
  ],
  input: [
    (name) => document.querySelector(`input[type=hidden][name="${CSS.escape(name)}"]`)?.getAttribute("value"),
    "Take the tab to a page of the site that has a form.",
  ],
  meta: [
    (name) => document.querySelector(`meta[name="${CSS.escape(name)}"]`)?.getAttribute("content"),
    "Take the tab to a page of the app itself, signed in.",
  ],
  attr: [
    (name) => document.querySelector(`[${CSS.escape(name)}]`)?.getAttribute(name),
    "Take the tab to a page of the app itself, signed in.",
  ],
};

/** @param {string} declared */
const parts = (declared) =>
  /** @type {const} */ ([SOURCES[declared.split(":")[0]], declared.slice(declared.indexOf(":") + 1)]);

/** @param {string} declared */
export function findPageToken(declared) {
  const [[read], name] = parts(declared);
  return /** @type {string | undefined} */ (read(name) || undefined);
}

/** @param {string} declared */
export function pageToken(declared) {
  const found = findPageToken(declared);
  if (found) return found;
  throw new Failure("credential_missing", `The tab has no ${declared}`, parts(declared)[0][1]);
}

/** Text as one character for each of its UTF-8 bytes. @param {string} text */
const asBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

/** How a value is written in a body of this type, if one may be. @param {string} type @returns {((value: string) => string) | null} */
function encoderFor(type) {
  if (/x-www-form-urlencoded/i.test(type)) return encodeURIComponent;
  if (/json/i.test(type)) return (value) => asBytes(JSON.stringify(value).slice(1, -1));
  return /multipart\/form-data/i.test(type) ? asBytes : null;
}

/**
 * Puts the real values into a request to the tab's own origin. `body` has a character for each byte.
 * @param {Task} task @param {{url: string, headers: [string, string][], body: string}} request
 */
export function withPageTokens(task, { url, headers, body }) {
  const encode = encoderFor(headers.find(([name]) => name.toLowerCase() === "content-type")?.[1] ?? "");
  let hasToken = false;
  for (const [declared, placeholder] of Object.entries(task.pageTokens)) {
    const isInBody = encode && body.includes(placeholder);
    if (!isInBody && !headers.some(([, value]) => value.includes(placeholder))) continue;
    if (new URL(url).origin !== task.origin) {
      throw new Failure(
        "not_permitted",
        `${declared} may be sent only to ${task.origin}`,
        "Leave it out of this request.",
      );
    }
    const value = pageToken(declared);
    headers = headers.map(([name, text]) => [name, text.replaceAll(placeholder, () => asBytes(value))]);
    if (isInBody) body = body.replaceAll(placeholder, () => encode(value));
    hasToken = true;
  }
  return { headers, body, hasToken };
}

/** What puts the placeholders back into text for a confined adapter. @param {Task} task */
export function pageTokenHider(task) {
  const known = Object.entries(task.pageTokens).flatMap(([declared, placeholder]) => {
    const value = findPageToken(declared) ?? "";
    return value.length < SHORTEST_HIDDEN ? [] : [value, encodeURIComponent(value)].map((form) => [form, placeholder]);
  });
  return (/** @type {string} */ text) =>
    known.reduce((hidden, [form, placeholder]) => hidden.replaceAll(form, placeholder), text);
}
