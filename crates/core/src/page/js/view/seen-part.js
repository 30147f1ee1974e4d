// Notes that the agent has seen one element's lines, so that the next diff does not tell of them again.
import { isWithin } from "../dom/flat-tree.js";

/** @typedef {import("./tree.js").Line} Line */
/** @typedef {import("./tree.js").Part} Part */

/** The lines that hold `wanted`, outermost first. @param {Line[]} lines @param {Line} wanted @returns {Line[] | null} */
function pathTo(lines, wanted) {
  for (const line of lines) {
    if (line === wanted) return [];
    const rest = pathTo(line.children, wanted);
    if (rest) return [line, ...rest];
  }
  return null;
}

/** @param {Line} a @param {Line} b */
const isSame = (a, b) => a.el === b.el && (a.el !== null || a.value === b.value);

/** Puts the element's present lines in place of its earlier ones, in the tree that the agent last saw.
 * @param {Line[]} seen @param {Line[]} present The whole tree, newly made. @param {Element} scope
 * @param {Part[]} earlierParts @param {Part[]} presentParts */
export function replaceSeenPart(seen, present, scope, earlierParts, presentParts) {
  const own = presentParts.filter((part) => typeof part !== "string");
  const path = own.length ? pathTo(present, own[0]) : null;
  if (!path) return;
  let anchor = own[0];
  for (const holder of path) {
    const known = seen.find((line) => line.el === holder.el);
    if (!known) {
      anchor = holder;
      break;
    }
    [seen, present] = [known.children, holder.children];
  }
  const earlier = new Set(earlierParts);
  const kept = seen.filter((line) => !earlier.has(line) && !isWithin(line.el, scope));
  const firstReplaced = seen.findIndex((line, i) => line !== kept[i]);
  const before = present.slice(0, present.indexOf(anchor)).findLast((line) => kept.some((old) => isSame(old, line)));
  const at = firstReplaced >= 0 ? firstReplaced : before ? kept.findLastIndex((old) => isSame(old, before)) + 1 : 0;
  seen.length = 0;
  for (const line of kept.slice(0, at).concat(own, kept.slice(at))) seen.push(line);
}
