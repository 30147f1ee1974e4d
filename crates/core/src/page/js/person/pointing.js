// Makes clicks and drags of a person's presses.
import { isWithin } from "../dom/flat-tree.js";
import { checkedState } from "../dom/roles.js";
import { controlOf, fieldKind } from "../input/fields.js";
import { know, reportAct, thingAt } from "./report.js";

const DOUBLE_CLICK_MS = 400;
const LEAST_DRAG_PX = 12;
const BUTTONS = ["left", "middle", "right"];

/** @typedef {{el: Element, on: import("./report.js").Known, x: number, y: number, checked: boolean | "mixed" | null}} Press */
/** @type {Press | null} */
let press = null;
let lastClick = { el: /** @type {Element | null} */ (null), at: 0 };

/** These report what they come to hold, and not the click. @param {Element} el */
export const reportsItsValue = (el) =>
  el.matches("select,option,input:is([type=checkbox],[type=radio],[type=file],[type=range],[type=color])");

/** The element is described now, as the page may change at the press. @param {Element} hit @param {PointerEvent} event */
export function notePress(hit, event) {
  const isOnScrollBar = hit.scrollHeight > hit.clientHeight && hit.clientWidth > 0 && event.offsetX > hit.clientWidth;
  const own = controlOf(hit);
  const el = isOnScrollBar || reportsItsValue(own) ? null : own === hit ? thingAt(hit) : own;
  press = el && { el, on: know(el), x: event.clientX, y: event.clientY, checked: checkedState(el) };
}

/** @param {Element} hit @param {MouseEvent} event A release, or a drop. */
export function noteRelease(hit, event) {
  if (!press) return;
  const { el, on, x, y, checked } = press;
  press = null;
  const isInField = /^(text|value|terminal)$/.test(fieldKind(el));
  if (Math.hypot(event.clientX - x, event.clientY - y) > LEAST_DRAG_PX && !isInField) {
    const to = dropTarget(hit, el, event);
    const isSelecting = event.type !== "drop" && String(getSelection()) !== "";
    if (to && !isSelecting) reportAct(on, { did: "drag", to: know(to) });
    if (to || isSelecting || !isWithin(hit, el)) return;
  }
  if (checked !== null && event.button === 0) {
    const isRadio = /radio$/.test(on.description.role);
    return reportAct(on, { did: "check", checked: isRadio || checked !== true });
  }
  const isSecond = lastClick.el === el && event.timeStamp - lastClick.at < DOUBLE_CLICK_MS;
  lastClick = { el: isSecond ? null : el, at: event.timeStamp };
  const button = BUTTONS[event.button];
  if (button) reportAct(on, { did: "click", button, count: isSecond && !isInField ? 2 : 1 }, isInField);
}

/** What is dragged often follows the pointer. @param {Element} hit @param {Element} dragged @param {MouseEvent} event */
function dropTarget(hit, dragged, { clientX, clientY }) {
  const under = [hit, ...document.elementsFromPoint(clientX, clientY)].find((el) => !isWithin(el, dragged));
  const to = under && (thingAt(under) ?? under);
  return to && !isWithin(dragged, to) ? to : null;
}
