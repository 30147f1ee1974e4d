// Rich-text and code editors, which keep a document of their own and draw it, or a part of it, as editable markup.
import { nextTask } from "../settle/schedule.js";
import { UNDRAWN } from "./flat-tree.js";
import { surfaceOf } from "./surfaces.js";

/** A line for each block, so that text read from an editor can be filled back. `innerText` puts two between paragraphs.
 * @param {Element} root */
export function editorText(root) {
  /** @type {string[]} */
  const lines = [];
  let line = "";
  let keepsSpace = false;
  /** @param {boolean} always A block's edge ends only a line that has begun. */
  const endLine = (always) => {
    if (always || line) lines.push(keepsSpace ? line : line.replace(/ +/g, " ").replace(/^ | $/g, ""));
    line = "";
  };
  const visit = (/** @type {Element} */ el) => {
    const { display, visibility, whiteSpaceCollapse } = getComputedStyle(el);
    if (UNDRAWN.has(el.localName) || display === "none") return;
    if (el.localName === "br") return endLine(true);
    const block = !/^(inline|contents|ruby)/.test(display);
    if (block) endLine(false);
    for (const child of el.childNodes) {
      if (child instanceof Element) visit(child);
      if (!(child instanceof Text) || visibility !== "visible") continue;
      keepsSpace = whiteSpaceCollapse !== "collapse";
      line += keepsSpace ? child.data : (line ? child.data : child.data.trimStart()).replace(/[\t\r\n]/g, " ");
    }
    if (block) endLine(false);
  };
  visit(root);
  endLine(false);
  return lines.join("\n");
}

/** Whether the page lets Chrome go on with the event.
 * @param {Element} el @param {"copy" | "cut" | "paste"} type @param {DataTransfer} clipboardData */
export function sendClipboardEvent(el, type, clipboardData) {
  return el.dispatchEvent(new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }));
}

/** Offers text to an editor as a paste, which is how editors take several lines. Returns whether it took it.
 * @param {Element} el @param {string} text */
export async function offerPaste(el, text) {
  const data = new DataTransfer();
  data.setData("text/plain", text);
  const before = el.innerHTML;
  if (sendClipboardEvent(el, "paste", data)) return false;
  // It may draw the text much later, and the host waits for that.
  if (surfaceOf(el)) return true;
  // An editor that forbids pasting cancels the event too, but changes nothing.
  for (let tries = 0; tries < 10 && el.innerHTML === before; tries++) await nextTask(20);
  return el.innerHTML !== before;
}
