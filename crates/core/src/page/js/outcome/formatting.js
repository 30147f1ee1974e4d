// A snapshot does not show an editor's formatting, so making words bold would seem to have changed nothing.
import { focusedElement, isEditable } from "../dom/flat-tree.js";

const FORMATTED = "a,b,blockquote,code,em,h1,h2,h3,h4,h5,h6,i,li,mark,s,strong,sub,sup,u,[style*=font],[style*=text-]";

/** @type {{editor: Element, text: string | null, formatting: string} | null} */
let before = null;

/** @param {Element} editor */
function formattingOf(editor) {
  const describe = (/** @type {Element} */ el) =>
    `${el.localName} ${el.getAttribute("style")} ${el.textContent?.length}`;
  return [...editor.querySelectorAll(FORMATTED)].map(describe).join();
}

export function noteFormatting() {
  const editor = focusedElement();
  if (!before && editor && isEditable(editor))
    before = { editor, text: editor.textContent, formatting: formattingOf(editor) };
}

export function takeFormattingChange() {
  const { editor, text, formatting } = before ?? {};
  before = null;
  return !!editor && editor.textContent === text && formattingOf(editor) !== formatting;
}
