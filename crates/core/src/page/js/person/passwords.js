// Tells the host what a person types into password fields, so that it can hide that from the agent.
import { isPassword } from "../dom/flat-tree.js";
import { report } from "./report.js";

const CODE_FIELD = /one-time-code|(^|[^a-z])(t?otp|2fa|mfa)([^a-z]|$)/i;

/** @type {WeakMap<Element, number>} */
const numbers = new WeakMap();
let count = 0;

/** A second factor's code is as private as a password. @param {Element} el @returns {el is HTMLInputElement} */
export function isPrivate(el) {
  return (
    el instanceof HTMLInputElement && (isPassword(el) || CODE_FIELD.test(`${el.autocomplete} ${el.name} ${el.id}`))
  );
}

/** @param {Element} el */
export function reportIfPrivate(el) {
  if (!isPrivate(el) || !el.value) return;
  if (!numbers.has(el)) numbers.set(el, ++count);
  report({ kind: "password", field: numbers.get(el), value: el.value });
}

/** A password manager fills fields with no trusted event. This also notes each field before a button shows it. */
export function reportAllPrivate() {
  document.querySelectorAll("input").forEach(reportIfPrivate);
  report({ kind: "typingEnded" });
}
