// Keeps hidden text off the screen, or says where on it that text is.
import { passwords } from "../dom/flat-tree.js";

/** Makes a field behave as a password field does: drawn as dots, and never read out. @param {Element} el */
export function maskField(el) {
  if (!(el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement)) return;
  passwords.add(el);
  if (el.type !== "password") el.style.setProperty("-webkit-text-security", "disc", "important");
}

/** The boxes that a node, or a range of its text, is drawn in. A frame shows nothing beyond its viewport.
 * @param {Node} node @param {[number, number] | null} offsets */
export function drawnBoxes(node, offsets) {
  const range = document.createRange();
  range.selectNodeContents(node);
  if (offsets && node instanceof Text) {
    range.setStart(node, Math.min(offsets[0], node.length));
    range.setEnd(node, Math.min(offsets[1], node.length));
  }
  const own = node instanceof Element ? [...node.getClientRects()] : [];
  /** @type {(value: number, limit: number) => number} */
  const clip = (value, limit) => (window === top ? value : Math.min(Math.max(value, 0), limit));
  return [...own, ...range.getClientRects()].flatMap((box) => {
    const [x, y] = [clip(box.left, innerWidth), clip(box.top, innerHeight)];
    const [width, height] = [clip(box.right, innerWidth) - x, clip(box.bottom, innerHeight) - y];
    return width > 0 && height > 0 ? [new DOMRect(x, y, width, height)] : [];
  });
}
