// Describes an element as plain data. Its role, name and context are its identity, which is what a ref stands for.
import { childrenOf, parentOf } from "../dom/flat-tree.js";
import { stableAttributes } from "./attributes.js";
import { withoutTicking } from "./context.js";

/** @typedef {{text: string, lead?: string, firm: boolean}} ContextWords */
/** @typedef {{role: string, name: string, context: ContextWords}} Identity */
/**
 * The host reads this as its `ElementDescription`.
 * @typedef {object} ElementDescription
 * @property {string} role
 * @property {string} name
 * @property {string} tag
 * @property {Required<ContextWords>} context
 * @property {Record<string, string>} attributes
 * @property {{index: number, count: number}} position  Among the known elements of the same identity, from 0.
 */

/** Equal for elements that only their context can tell apart. @param {{role: string, name: string}} label */
export const labelKey = ({ role, name }) => `${role}\n${withoutTicking(name)}`;

/** @param {ContextWords} context */
export const contextWords = ({ text, lead }) => (lead ? `${text} ${lead}` : text);

/** Equal for elements of the same identity.
 * @param {{role: string, name: string}} label @param {ContextWords} context */
export const identityKey = (label, context) => `${labelKey(label)}\n${contextWords(context)}`;

/** @param {Element} el @param {Identity} identity @param {Element[]} twins The other elements of that identity.
 * @returns {ElementDescription} */
export function elementDescription(el, { role, name, context }, twins) {
  return {
    role,
    name,
    tag: el.localName,
    context: { text: context.text, lead: context.lead ?? "", firm: context.firm },
    attributes: stableAttributes(el),
    position: { index: twins.length && twins.filter(comesBefore(el)).length, count: twins.length + 1 },
  };
}

/** A test of whether another element is drawn before `el`. `compareDocumentPosition` does not see into shadow roots,
 * and it searches a list of siblings anew for each of them. @param {Element} el */
function comesBefore(el) {
  /** By each ancestor of `el`: its child that leads to `el`, and the children before that one, once they are needed.
   * @type {Map<Element, {child: Element, earlier?: Set<Node>}>} */
  const forks = new Map();
  for (let child = el, parent; (parent = parentOf(child)); child = parent) forks.set(parent, { child });
  return (/** @type {Element} */ other) => {
    if (forks.has(other)) return true;
    for (let child = other, parent; (parent = parentOf(child)); child = parent) {
      const fork = forks.get(parent);
      if (fork) return (fork.earlier ??= childrenBefore(parent, fork.child)).has(child);
    }
    return false;
  };
}

/** @param {Element} parent @param {Element} child */
function childrenBefore(parent, child) {
  const children = childrenOf(parent);
  const index = children.indexOf(child);
  return new Set(index < 0 ? children : children.slice(0, index));
}
