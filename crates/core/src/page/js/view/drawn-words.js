// The words that an element shows though they are not its text: a field's value, a box's tick, a picture's description.
import { checkedState, valueOf } from "../dom/roles.js";

const HAS_NO_TEXT = /^(textarea|iframe|video|audio|canvas|img|input|select|progress|meter)$/;

/** Null for an element that is read by its content.
 * @param {Element} el @param {boolean} isAnnotated Otherwise only a list's choice and a button's label count. */
export function drawnWords(el, isAnnotated) {
  if (!HAS_NO_TEXT.test(el.localName)) return null;
  if (el instanceof HTMLSelectElement) return valueOf(el, "");
  if (el instanceof HTMLInputElement && /^(submit|button|reset)$/.test(el.type)) return el.value;
  if (!isAnnotated) return "";
  if (el.localName === "img" || el.matches("input[type=image]")) return el.getAttribute("alt") ?? "";
  const ticked = el.localName === "input" ? checkedState(el) : null;
  return ticked === null ? valueOf(el, "") : ticked === "mixed" ? "[-]" : ticked ? "[x]" : "[ ]";
}
