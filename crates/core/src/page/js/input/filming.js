// What a recording needs to know of a field before and after input.
import { focusedElement, isVisible, squash } from "../dom/flat-tree.js";
import { surfaceOf } from "../dom/surfaces.js";
import { standIn } from "../locate/query.js";

const MOST_CHOICES = 1000;
/** A field this near the viewport's edge may lie under a sticky bar, or a video's caption. */
const EDGE = 0.12;

/** What a person sees of a field. @param {Element} el */
export const drawnField = (el) => surfaceOf(el)?.face ?? (isVisible(el) ? el : standIn(el));

/** Scrolls a field to where it is well seen. @param {Element} el */
export function approachField(el) {
  const shape = drawnField(el);
  const { top, bottom, height } = shape.getBoundingClientRect();
  // A field that has the focus may belong to a menu, which scrolling would close.
  const isAtEdge = (top < 0 || bottom > innerHeight * (1 - EDGE)) && el !== focusedElement();
  const block = isAtEdge && height < innerHeight / 2 ? "center" : "nearest";
  if (isVisible(shape)) shape.scrollIntoView({ block, behavior: "instant" });
  const options = el instanceof HTMLSelectElement ? [...el.options].slice(0, MOST_CHOICES) : [];
  return {
    scrolledBy: top - shape.getBoundingClientRect().top,
    choices: options.filter((option) => !option.hidden).map((option) => squash(option.label)),
  };
}
