// The page as a person reads it.
import { UNDRAWN, contentOf, frameIds, isPassword } from "../dom/flat-tree.js";

/** Stands round a frame's id where the frame's text belongs. The host splits on it. */
const FRAME_MARK = "\0";

/** Visible text, with a line for each block and a tab between cells. @param {Element} root */
export function visibleText(root) {
  let done = "";
  let line = "";
  const endLine = () => {
    if (line.trim())
      done += `${line
        .replace(/ *\t */g, "\t")
        .replace(/ +/g, " ")
        .replace(/^ |\s+$/g, "")}\n`;
    line = "";
  };
  /** @param {Element} el @param {number} depth */
  const visit = (el, depth) => {
    if (UNDRAWN.has(el.localName) || depth > 1000) return;
    const style = getComputedStyle(el);
    const { display } = style;
    if (display === "none" || style.contentVisibility === "hidden") return;
    const visible = style.visibility === "visible";
    const block = !/^(inline|contents|table-cell|ruby)/.test(display) || el.localName === "br";
    if (block || frameIds.has(el)) endLine();
    if (frameIds.has(el)) done += visible ? FRAME_MARK + frameIds.get(el) + FRAME_MARK : "";
    else if (el instanceof HTMLSelectElement)
      line += visible ? ` ${[...el.selectedOptions].map((o) => o.label).join(", ")} ` : "";
    else if (el instanceof HTMLInputElement)
      line += visible && /^(submit|button|reset)$/.test(el.type) ? ` ${el.value} ` : "";
    else if (!/^(textarea|iframe|video|audio|canvas)$/.test(el.localName)) {
      const keepsSpace = style.whiteSpace.startsWith("pre");
      for (const child of contentOf(el)) {
        if (typeof child !== "string") visit(child, depth + 1);
        else if (visible) {
          const data = child.replaceAll(FRAME_MARK, "");
          // A no-break space outlives the squeezing of spaces above.
          line += keepsSpace ? data.replaceAll(" ", "\u00a0") : data.replace(/\s+/g, " ");
        }
      }
    }
    if (display === "table-cell") line += "\t";
    else if (display.startsWith("inline-")) line += " ";
    if (block) endLine();
  };
  visit(root, 0);
  endLine();
  return done.replaceAll("\u00a0", " ");
}

/** An element's inner markup, without the values of password fields. @param {Element} el */
export function safeHtml(el) {
  const fields = [...el.querySelectorAll("input")];
  if (!fields.some(isPassword)) return el.innerHTML;
  // A copy in a document of its own loads nothing and runs no constructor.
  const copy = document.implementation.createHTMLDocument().importNode(el, true);
  copy.querySelectorAll("input").forEach((field, i) => isPassword(fields[i]) && field.removeAttribute("value"));
  return copy.innerHTML;
}
