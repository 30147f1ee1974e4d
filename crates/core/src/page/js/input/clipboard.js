// Reads and writes Chrome's clipboard, or acts out copying and pasting where that one is the person's.
import { sendClipboardEvent } from "../dom/editor.js";
import { focusedElement, isPassword } from "../dom/flat-tree.js";

/** By media type. @typedef {Record<string, string>} Copied */

let exchange = { end: new AbortController(), text: /** @type {string | null} */ (null) };

/** Takes the next copy or paste for ourselves. @param {string | null} toWrite Null to read. */
export function awaitClipboardEvent(toWrite) {
  exchange.end.abort();
  const own = (exchange = { end: new AbortController(), text: null });
  const options = { capture: true, signal: AbortSignal.any([own.end.signal, AbortSignal.timeout(5000)]) };
  addEventListener("keydown", (event) => event.stopImmediatePropagation(), options);
  const take = (/** @type {ClipboardEvent} */ event) => {
    if (toWrite !== null) event.clipboardData?.setData("text/plain", toWrite);
    Object.assign(own, { text: toWrite ?? event.clipboardData?.getData("text/plain") });
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener(toWrite === null ? "paste" : "copy", take, options);
}

/** Null if the event did not come. */
export function takeClipboardText() {
  exchange.end.abort();
  return exchange.text;
}

/** Null if there is nothing to copy. @param {boolean} cut @returns {Copied | null} */
export function copySelection(cut) {
  const [el, data, selection] = [focusedElement() ?? document.documentElement, new DataTransfer(), getSelection()];
  if (isPassword(el)) return null;
  if (sendClipboardEvent(el, cut ? "cut" : "copy", data)) {
    if (!String(selection)) return null;
    data.setData("text/plain", String(selection));
    if (cut) document.execCommand("delete");
  }
  return Object.fromEntries(data.types.map((type) => [type, data.getData(type)]));
}

/** Returns the text that is left to insert, if the page does not take the paste itself. @param {Copied} copied */
export function pasteAtCaret(copied) {
  const data = new DataTransfer();
  for (const [type, content] of Object.entries(copied)) data.setData(type, content);
  const isLeft = sendClipboardEvent(focusedElement() ?? document.documentElement, "paste", data);
  return isLeft ? data.getData("text/plain") : "";
}
