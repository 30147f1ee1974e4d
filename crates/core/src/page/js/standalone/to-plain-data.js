// Runs in the page's own world, where any global may have been replaced, so it leans on few.

import { MAX_TEXT_CHARS, MAX_VALUES } from "../host/limits.js";

/** What JSON would lose (elements, maps, errors, cycles) in a form that it keeps.
 * @param {unknown} root @returns {[unknown] | []} Nothing if it is over the limits. */
export function toPlainData(root) {
  const left = { values: MAX_VALUES, chars: MAX_TEXT_CHARS };
  /** @param {any} value @param {unknown[]} above @returns {unknown} */
  const convert = (value, above) => {
    const type = typeof value;
    if (type === "string") left.chars -= value.length;
    if (--left.values < 0 || left.chars < 0) throw left;
    if (type === "bigint" || type === "symbol" || type === "function") return value.toString();
    if (type === "number" && value - value !== 0) return `${value}`;
    if (type !== "object" || value === null) return value ?? null;
    if (above.includes(value)) return "(circular)";
    if (above.length >= 60) return "(too deep)";
    const inner = (/** @type {unknown} */ item) => convert(item, [...above, value]);
    const tag = {}.toString.call(value).slice(8, -1);
    if (tag === "Window") return "(window)";
    if (tag !== "Object" && typeof value.nodeType === "number")
      return value.nodeType === 1 ? `<${value.localName}${value.id ? `#${value.id}` : ""}>` : value.nodeName;
    if (tag === "Error" || tag === "DOMException" || tag === "RegExp") return `${value}`;
    if (tag !== "Array" && typeof value.toJSON === "function") return inner(value.toJSON());
    if (typeof value[Symbol.iterator] === "function" && tag !== "Object") {
      const items = [];
      for (const item of value) items[items.length] = inner(item);
      return items;
    }
    /** @type {Record<string, unknown>} */
    const fields = { __proto__: null };
    for (const key in value)
      if (value[key] !== undefined && (tag === "Object" || typeof value[key] !== "function"))
        fields[key] = inner(value[key]);
    return fields;
  };
  try {
    return [convert(root, [])];
  } catch (thrown) {
    if (thrown === left) return [];
    throw thrown;
  }
}
