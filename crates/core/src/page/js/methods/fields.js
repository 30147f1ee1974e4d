// What the host asks in order to type, choose and use the clipboard.
import { offerPaste } from "../dom/editor.js";
import { focusedElement, isWithin } from "../dom/flat-tree.js";
import { activity, catchUp } from "../dom/mutations.js";
import { surfaceOf } from "../dom/surfaces.js";
import { acted, actOn, cornersOf, describeTarget, elementFor, outward } from "../host/elements.js";
import { describe } from "../input/aim.js";
import { awaitClipboardEvent, copySelection, pasteAtCaret, takeClipboardText } from "../input/clipboard.js";
import { codeBoxesFrom } from "../input/code-boxes.js";
import { beginTyping, commit, controlOf, fieldState, fieldText, isTextField } from "../input/fields.js";
import { approachField, drawnField } from "../input/filming.js";
import { disarm, guard } from "../input/guard.js";
import { beginChoosing, endChoosing, listState, scrollList } from "../input/lists.js";
import { chooseOptions, setValue, thumbOf } from "../input/native-values.js";
import { selectWords } from "../input/selection.js";
import { acknowledge, entries, isIntact } from "../locate/refs.js";
import { watchField } from "../outcome/late-change.js";
import { noteInsertion } from "../settle/quiet.js";
import { nextTask } from "../settle/schedule.js";
import { refresh } from "../view/tree.js";

/** An element that may have been drawn again. @param {number} id */
function redrawn(id) {
  if (!entries[id - 1].el?.isConnected) refresh(false);
  return elementFor(id);
}

/** The list in hand. Its name often changes with its choice, which would end its ref. @type {Element | null} */
let list = null;

/** @param {number} id */
const listFor = (id) => (list?.isConnected ? list : (list = redrawn(id)));

/** @param {number} id */
function field(id) {
  const control = controlOf(elementFor(id));
  watchField(control);
  return [describeTarget(control), fieldState(control)];
}

/** @param {number} id @param {string} text @param {boolean} replace */
async function beginTypingInto(id, text, replace) {
  const el = actOn(id);
  if (replace) noteInsertion(el);
  const begun = await beginTyping(el, text, replace);
  catchUp();
  acted.changes = activity.count;
  return "box" in begun ? { ...begun, points: cornersOf(begun.box) } : begun;
}

export const fieldMethods = {
  field,
  beginTyping: beginTypingInto,
  /** `field` and `beginTyping` in one call. Null, with nothing done, unless the ref is as it was seen and stands for a
   * native text field that takes the whole text.
   * @param {number} id @param {string} text
   * @param {number} latestMs A page that was stuck until after this time must not move its focus for a call given up. */
  async beginFilling(id, text, latestMs) {
    if (Date.now() > latestMs) return null;
    const entry = entries[id - 1];
    const el = entry.el;
    if (!el || !isTextField(el) || surfaceOf(el) || codeBoxesFrom(el).length || !isIntact(entry)) return null;
    return [...field(id), await beginTypingInto(id, text, true)];
  },
  /** @param {number} id */
  codeBoxes: (id) => codeBoxesFrom(elementFor(id)).map((box) => describe(box)),
  /** A field's state once the page has answered the input. @param {number} id */
  async fieldLater(id) {
    await nextTask();
    return fieldState(redrawn(id));
  },
  /** @param {number} id */
  approachField: (id) => approachField(elementFor(id)),
  /** @param {number} id */
  fieldCorners(id) {
    const box = drawnField(elementFor(id)).getBoundingClientRect();
    return box.width > 0 ? cornersOf(box) : null;
  },
  /** @param {number} id @param {string} text */
  paste(id, text) {
    acted.hasPasted = true;
    return offerPaste(elementFor(id), text);
  },
  /** What the field holds once the page has answered the input. @param {boolean} change */
  async endTyping(change) {
    disarm();
    if (change && guard && !guard.stray) commit(guard.el);
    await nextTask();
    const el = acted.on?.isConnected ? acted.on : focusedElement();
    const full =
      el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement
        ? el.maxLength >= 0 && el.value.length >= el.maxLength
        : false;
    return {
      text: el && fieldText(el),
      handedOver: !!guard && !isWithin(el, guard.el),
      full,
      pageChanged: activity.count > acted.changes,
    };
  },
  /** @param {number} id @param {string} words @param {number | null} nth */
  selectWords: (id, words, nth) => selectWords(actOn(id), words, nth),
  selectedText: () => String(getSelection()),

  /** @param {number} id @param {string} value */
  setValue: (id, value) => setValue(/** @type {HTMLInputElement} */ (actOn(id)), value),
  /** @param {number} id */
  thumb(id) {
    const point = thumbOf(elementFor(id));
    return point && outward(point);
  },
  /** @param {number} id @param {string[]} wanted */
  choose: (id, wanted) => chooseOptions(/** @type {HTMLSelectElement} */ (actOn(id)), wanted),

  /** @param {number} id */
  beginChoosing: (id) => beginChoosing((list = actOn(id))),
  /** @param {number} id */
  listState: (id) => listState(listFor(id)),
  /** @param {number} id @param {boolean} toTop */
  scrollList: (id, toTop) => scrollList(listFor(id), toTop),
  blur: () => /** @type {HTMLElement | null} */ (focusedElement())?.blur(),
  /** Goes back to the list after input to its options, which may have renamed it. */
  resume() {
    if (list?.isConnected) acknowledge((acted.on = list), acted.route);
  },
  endChoosing,

  awaitClipboardEvent,
  takeClipboardText,
  copySelection,
  pasteAtCaret,
};
