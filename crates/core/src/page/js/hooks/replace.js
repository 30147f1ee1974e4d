// Puts a stand-in over one of the browser's functions, in the page's own world.

/** A proxy looks as the function did. Returns what undoes it, unless the page has put its own on top since.
 * @param {any} owner @param {string} name
 * @param {(call: (...args: any[]) => any, args: any[]) => any} standIn */
export function replace(owner, name, standIn) {
  const original = owner?.[name];
  if (typeof original !== "function") return () => {};
  const proxy = new Proxy(original, {
    apply: (target, self, args) => standIn((...given) => Reflect.apply(target, self, given), args),
  });
  Reflect.set(owner, name, proxy);
  return () => void (owner[name] === proxy && Reflect.set(owner, name, original));
}
