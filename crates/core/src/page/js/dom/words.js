// Finds where words stand in an element's text.
import { UNDRAWN, closest, squash } from "./flat-tree.js";

/** Each place where `words` stand. Whole words beat parts of words, and the same case beats another.
 * @param {string} text @param {string} words @returns {[number, number][]} */
export function spansOf(text, words) {
  const source = squash(words)
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replaceAll(" ", "\\s+");
  const whole = `(?<![\\p{L}\\p{N}])${source}(?![\\p{L}\\p{N}])`;
  for (const pattern of [new RegExp(whole, "gu"), new RegExp(whole, "giu"), new RegExp(source, "giu")]) {
    const found = source ? [...text.matchAll(pattern)] : [];
    if (found.length) return found.map((match) => [match.index, match.index + match[0].length]);
  }
  return [];
}

/** @param {Element} root @param {string} words */
export function rangesOf(root, words) {
  /** @type {{node: Text, start: number}[]} */
  const pieces = [];
  let text = "";
  let block = null;
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
  for (let node; (node = walker.nextNode());) {
    if (node instanceof HTMLBRElement) text += "\n";
    const parent = node.parentElement;
    if (!(node instanceof Text) || !parent || UNDRAWN.has(parent.localName)) continue;
    const own = closest(parent, (el) => !/^(inline|contents)/.test(getComputedStyle(el).display));
    if (!own?.checkVisibility()) continue;
    if (own !== block) text += "\n";
    block = own;
    pieces.push({ node, start: text.length });
    text += node.data;
  }
  return spansOf(text, words).flatMap(([from, to]) => {
    const [first, last] = [from, to - 1].map((at) => pieces.findLast(({ start }) => start <= at));
    if (!first || !last) return [];
    const range = document.createRange();
    range.setStart(first.node, from - first.start);
    range.setEnd(last.node, to - last.start);
    return [range];
  });
}
