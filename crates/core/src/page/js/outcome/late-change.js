// Notices when a page takes a value, and then changes its mind while the action settles.
import { isPassword } from "../dom/flat-tree.js";
import { checkedState, valueOf } from "../dom/roles.js";
import { shownChoices } from "../input/lists.js";
import { entryOf, isIntact } from "../locate/refs.js";

/** @type {{el: Element, before: string | null, taken?: string | null} | null} */
let watched = null;

/** Null for an editor, whose text moves on by itself. @param {Element} el */
function holding(el) {
  const checked = checkedState(el);
  if (checked !== null) return String(checked);
  if (el instanceof HTMLSelectElement) return valueOf(el, "");
  if (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement) {
    if (el.value || el.role !== "combobox") return el.offsetWidth > 1 || el.type === "range" ? el.value : null;
  }
  return el.role === "combobox" ? shownChoices(el).join(", ") : el.ariaValueNow;
}

/** Before any input. @param {Element} el */
export function watchField(el) {
  watched = { el, before: holding(el) };
}

/** Once the input is over. */
export function noteTakenValue() {
  if (watched && watched.taken === undefined) watched.taken = holding(watched.el);
}

export function takeLateChange() {
  const { el, before, taken } = watched ?? {};
  watched = null;
  const now = el?.isConnected ? holding(el) : null;
  if (!el || taken == null || now === null || now === taken) return null;
  // A list may have filled the node with another row's data.
  const entry = entryOf(el);
  if (!entry || (entry.twin && !isIntact(entry)) || (checkedState(el) !== null && !isIntact(entry))) return null;
  return { isCleared: now === "", isUndone: now === before, texts: isPassword(el) ? null : { taken, now } };
}
