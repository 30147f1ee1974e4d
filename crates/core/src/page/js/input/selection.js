// Selects a run of words, so that an editor's toolbar or a shortcut acts on them.
import { closest, focusedElement, isEditable, isPassword, isVisible, isWithin } from "../dom/flat-tree.js";
import { surfaceOf } from "../dom/surfaces.js";
import { rangesOf, spansOf } from "../dom/words.js";
import { nextTask } from "../settle/schedule.js";
import { scrollToWords } from "./aim.js";
import { unsuitable } from "./fields.js";

/** @param {Element} el @param {string} words @param {number | null} nth Counts from 1. */
export async function selectWords(el, words, nth) {
  if (surfaceOf(el) || isPassword(el)) return unsuitable("words_not_selectable");
  if (!isVisible(el)) return { blocked: "hidden" };
  const host = isEditable(el) ? closest(el, (each) => !each.parentElement?.isContentEditable) : el;
  if (host instanceof HTMLElement && !isWithin(focusedElement(), host)) {
    host.focus({ preventScroll: true });
    // An editor puts its own selection back when it gets the focus.
    await nextTask(30);
  }
  const isField = el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement;
  const places = isField ? spansOf(el.value, words) : rangesOf(el, words);
  const place = nth === null && places.length > 1 ? undefined : places[(nth ?? 1) - 1];
  if (!place) return unsuitable({ words_not_unique: { count: places.length } });
  if (place instanceof Range) {
    scrollToWords(place, el);
    getSelection()?.setBaseAndExtent(place.startContainer, place.startOffset, place.endContainer, place.endOffset);
  } else if (isField && el.selectionStart !== null) el.setSelectionRange(...place);
  else return unsuitable("words_not_selectable");
  return { selected: true };
}
