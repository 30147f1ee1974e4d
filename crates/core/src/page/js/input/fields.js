// Reads form fields. Text goes in as real input from the host; this file prepares and checks it.
import { editorText } from "../dom/editor.js";
import { closest, focusedElement, isEditable, isPassword, isVisible, isWithin, squash } from "../dom/flat-tree.js";
import { FORMATTED_INPUTS, checkedState, isDisabled, isReadOnly } from "../dom/roles.js";
import { surfaceOf } from "../dom/surfaces.js";
import { standIn } from "../locate/query.js";
import { nextTask } from "../settle/schedule.js";
import { codeBoxesFrom } from "./code-boxes.js";
import { guardKeys } from "./guard.js";

/** A refusal that waiting will not cure. @param {string | object} why As the host's `Unsuitable` is serialised. */
export const unsuitable = (why) => ({ unsuitable: why });

/** A label stands for its control. @param {Element} el */
export function controlOf(el) {
  const label = el.matches("input,select,textarea,button,a,[role]") ? null : el.closest("label");
  return label?.control ?? el;
}

/** @param {Element} el @returns {el is HTMLInputElement | HTMLTextAreaElement} */
export function isTextField(el) {
  if (el instanceof HTMLInputElement) return /^(text|search|email|password|tel|url|number)$/.test(el.type);
  return el instanceof HTMLTextAreaElement;
}

/** How a value gets into this element. @param {Element} el */
export function fieldKind(el) {
  const surface = surfaceOf(el);
  if (surface) return surface.isTerminal ? "terminal" : "text";
  if (isTextField(el) || isEditable(el)) return "text";
  if (el instanceof HTMLSelectElement) return "select";
  if (el instanceof HTMLInputElement && (FORMATTED_INPUTS.has(el.type) || el.type === "range")) return "value";
  if (el instanceof HTMLInputElement && el.type === "file") return "file";
  return checkedState(el) === null ? "other" : "check";
}

/** @param {Element} el */
export function fieldText(el) {
  const surface = surfaceOf(el);
  if (surface) return surface.text();
  if (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement || el instanceof HTMLSelectElement)
    return el.value;
  return isEditable(el) ? editorText(el) : null;
}

/** Why `el` cannot be written to now, if it cannot. @param {Element} el */
export function unwritable(el) {
  if (!isVisible(el) && !isVisible(standIn(el))) return { blocked: "hidden" };
  if (isDisabled(el)) return { blocked: "disabled" };
  if (isReadOnly(el)) return { blocked: "readonly" };
  const modal = document.querySelector("dialog:modal");
  const inert =
    closest(el, (each) => each.hasAttribute("inert")) || (modal && !closest(el, (each) => each.matches(":modal")));
  return inert ? { blocked: "inert" } : null;
}

/** @param {HTMLInputElement | HTMLTextAreaElement} el @param {string} text @param {boolean} replace */
function misfit(el, text, replace) {
  if (!replace) return null;
  if (el.maxLength >= 0 && el.type !== "number" && text.length > el.maxLength) {
    return unsuitable({ too_long: { most: el.maxLength, given: text.length } });
  }
  if (el instanceof HTMLInputElement && /[\r\n]/.test(text)) return unsuitable("takes_one_line");
  if (el.type === "number" && !/^(-?(\d+|\d*\.\d+)(e[-+]?\d+)?)?$/i.test(text)) return unsuitable("takes_number");
  // A spin button takes any number, and makes another of it once the focus has left.
  const [min, max] = [el.ariaValueMin, el.ariaValueMax].map((bound) => parseFloat(bound ?? ""));
  if (el.role === "spinbutton" && text && (Number(text) < min || Number(text) > max))
    return unsuitable({ out_of_range: { min, max } });
  return null;
}

/** Focuses `el` for typing and guards the keyboard. With `replace`, its text is selected.
 * @param {Element} el @param {string} text @param {boolean} replace */
export async function beginTyping(el, text, replace) {
  const surface = surfaceOf(el);
  const problem = unwritable(el) ?? (isTextField(el) && !surface ? misfit(el, text, replace) : null);
  if (problem) return problem;
  const host = /** @type {HTMLElement} */ (
    isEditable(el) && !surface ? closest(el, (each) => !each.parentElement?.isContentEditable) : el
  );
  const hadFocus = document.hasFocus() && isWithin(focusedElement(), host);
  (surface?.face ?? host).scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  // A document that is editable as a whole has no element to focus.
  if (!hadFocus) (host === document.documentElement ? window : host).focus({ preventScroll: true });
  if (!isWithin(focusedElement(), host)) return { blocked: "unfocusable" };
  if (!surface && (replace || !hadFocus)) await placeCaret(el, replace);
  guardKeys(host);
  const { x, y, width, height } = (surface?.face ?? el).getBoundingClientRect();
  // An editor may draw only a part of its document, so its own keys must reach the rest.
  const hasOwnKeys = surface ? !surface.isTerminal : el === host && isEditable(el) && el.childElementCount > 1;
  const byKey = hasOwnKeys && (replace || !hadFocus);
  const isEditor = isEditable(el) || !!surface;
  return { box: { x, y, width, height }, before: fieldText(el), isEditor, isDrawnApart: !!surface, byKey };
}

/** Selects all of `el`, or puts the caret at its end. @param {Element} el @param {boolean} all */
async function placeCaret(el, all) {
  if (isTextField(el)) {
    el.select();
    // `setSelectionRange` throws on email and number fields.
    if (!all) getSelection()?.modify("move", "forward", "documentboundary");
  } else if (isEditable(el)) {
    getSelection()?.selectAllChildren(el);
    if (!all) getSelection()?.modify("move", "forward", "documentboundary");
    // Editors keep a selection of their own, which follows an event later.
    await nextTask();
  }
}

/** Sends the `change` that leaving the field would, and drops the browser's own when the focus does leave.
 * @param {Element} el */
export function commit(el) {
  if (!isTextField(el) || surfaceOf(el)) return;
  const { value } = el;
  el.dispatchEvent(new Event("change", { bubbles: true }));
  const left = new AbortController();
  const dropRepeat = (/** @type {Event} */ event) =>
    event.isTrusted && event.target === el && el.value === value && event.stopImmediatePropagation();
  el.getRootNode().addEventListener("change", dropRepeat, { capture: true, signal: left.signal });
  el.addEventListener("blur", () => left.abort(), { once: true });
}

/** Where a slider, or a spin button that the page draws itself, stands. @param {Element} el */
function rangeState(el) {
  if (el instanceof HTMLInputElement && el.type === "range") return { now: el.valueAsNumber };
  const [now, min, max] = [el.ariaValueNow, el.ariaValueMin, el.ariaValueMax].map((value) => parseFloat(value ?? ""));
  return el.matches("[role=slider],[role=spinbutton]") && Number.isFinite(now) ? { now, min, max } : null;
}

/** What a field holds now. @param {Element} el */
export function fieldState(el) {
  const selected = el instanceof HTMLSelectElement ? [...el.selectedOptions].map((option) => squash(option.label)) : [];
  const multiple = el instanceof HTMLInputElement && el.multiple;
  const radio = el.matches("input[type=radio],[role=radio],[role=menuitemradio]");
  const checked = checkedState(el);
  return {
    kind: fieldKind(el),
    text: fieldText(el),
    password: isPassword(el),
    checked: checked === "mixed" ? null : checked,
    selected,
    multiple,
    radio,
    isList: el.matches("[role=listbox],[role=combobox],[aria-haspopup=listbox]"),
    mayOpenList: el.matches(
      "input:is([list],[type=search],[autocomplete=off]),[aria-autocomplete],[aria-haspopup=true],[aria-haspopup=menu]",
    ),
    hasDatalist: el instanceof HTMLInputElement && !!el.list,
    codeBoxes: codeBoxesFrom(el).length,
    range: rangeState(el),
    disabled: isDisabled(el),
    origin,
  };
}
