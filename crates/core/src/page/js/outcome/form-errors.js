// What a page says is wrong with a form: by Chrome's own validation, and in its alerts and beside its fields.
import { closest, isVisible, isWithin, squash } from "../dom/flat-tree.js";
import { listenInEveryRoot } from "../dom/mutations.js";
import { isInSight, linesOfText } from "../dom/sight.js";
import { describe, isControl } from "../input/aim.js";
import { MAX_MESSAGE_CHARS } from "./passing-messages.js";

const MAX_LISTED = 8;
const FIELDS = "input:not([type=hidden],[type=submit],[type=button]),select,textarea,[role=combobox],[role=textbox]";
/** Most sites mark a message with a class alone. */
const MESSAGE_WORDS = ["error", "alert", "success", "warning", "flash", "messagelist", "invalid-feedback"];
const MARKED = MESSAGE_WORDS.map((word) => `[class*=${word} i]`).join();
const MESSAGE_CLASS = new RegExp(`(^|[\\s_-])(${MESSAGE_WORDS.join("|")})`, "i");

/** @type {{field: HTMLInputElement, at: number}[]} */
let rejected = [];
let submittedAt = -Infinity;

listenInEveryRoot("invalid", ({ target, timeStamp }) => {
  const others = rejected.filter(({ field, at }) => field !== target && at > timeStamp - 10000);
  rejected = [...others, { field: /** @type {HTMLInputElement} */ (target), at: timeStamp }].slice(0, MAX_LISTED);
});
listenInEveryRoot("submit", ({ timeStamp }) => (submittedAt = timeStamp));

/** @param {number} time */
export const wasSubmittedSince = (time) => submittedAt >= time;

/** The fields that Chrome's validation has rejected. Its bubble is not part of the page. @param {number} since */
export function takeRejectedFields(since) {
  const holds = (/** @type {(typeof rejected)[0]} */ { field, at }) =>
    at >= Math.max(since, submittedAt) && field.isConnected && field.validationMessage !== "";
  const fields = rejected.splice(0).filter(holds);
  return fields.map(({ field }) => ({ field: describe(field), message: field.validationMessage ?? "" }));
}

/** @param {Element} el */
function isMessage(el) {
  const length = (el.textContent ?? "").trim().length;
  if (!length || length > MAX_MESSAGE_CHARS * 4 || el.matches("form,label") || el.querySelector(FIELDS)) return false;
  return isInSight(el) && !closest(el, (each) => isControl(each) || each.matches("pre,code"));
}

/** The one field that a message stands beside. @param {Element} message */
function fieldBeside(message) {
  for (let up = message.parentElement, climbed = 0; up && climbed < 3; up = up.parentElement, climbed++) {
    if (up.matches("form,main,body")) break;
    const fields = [...up.querySelectorAll(FIELDS)].filter((field) => isVisible(field) && !field.ariaHidden);
    if (fields.length) return fields.length === 1 ? fields[0] : null;
  }
  return null;
}

/** @param {Element} field */
function messagesOf(field) {
  const described = field.ariaDescribedByElements ?? [];
  const marked = described.filter((el) => MESSAGE_CLASS.test(`${el.id} ${el.className}`));
  return [...(field.ariaErrorMessageElements ?? []), ...(marked.length ? marked : described)].filter(isVisible);
}

/** @param {boolean} afterSubmit The page answers a form, so what only looks like a message counts too. */
export function standingErrors(afterSubmit) {
  const marked = afterSubmit ? `[role=alert],[role=status],${MARKED}` : "[role=alert]";
  const isMarked = (/** @type {Element} */ el) =>
    el.matches("[role=alert],[role=status]") || MESSAGE_CLASS.test(el.getAttribute("class") ?? "");
  /** @type {Element[]} */
  const messages = [];
  for (const el of document.querySelectorAll(marked)) {
    const isInner = messages.some((outer) => isWithin(el, outer));
    if (messages.length < 4 * MAX_LISTED && !isInner && isMarked(el) && isMessage(el)) messages.push(el);
  }
  const invalid = afterSubmit ? [...document.querySelectorAll("[aria-invalid=true]")].filter(isVisible) : [];
  const byField = new Map(invalid.map((field) => [field, messagesOf(field)]));
  const alerts = messages.filter((message) => {
    const overlaps = (/** @type {Element} */ other) => isWithin(other, message) || isWithin(message, other);
    if ([...byField.values()].flat().some(overlaps)) return false;
    const field = /error|invalid/i.test(message.className) && fieldBeside(message);
    if (field) byField.set(field, [...(byField.get(field) ?? []), message]);
    return !field;
  });
  const textOf = (/** @type {Element[]} */ parts) => squash([...new Set(parts.flatMap(linesOfText))].join(" "));
  return {
    alerts: alerts.slice(0, MAX_LISTED).map((alert) => linesOfText(alert).join("\n")),
    fields: [...byField]
      .slice(0, MAX_LISTED)
      .map(([field, parts]) => ({ field: describe(field), message: textOf(parts) })),
  };
}
