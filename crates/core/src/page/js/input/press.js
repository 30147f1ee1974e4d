// Judges a press that no click followed. Many controls act on the press itself, and others have lost their click.
import { focusedElement, isWithin } from "../dom/flat-tree.js";
import { activity, catchUp } from "../dom/mutations.js";
import { roleOf, statesOf } from "../dom/roles.js";
import { pointOn } from "./aim.js";

const ACTS_ON_PRESS = /^(combobox|gridcell|row|searchbox|slider|spinbutton|tab|textbox|treeitem)$/;
const ACTS_ON_CLICK = /^(button|checkbox|link|radio|switch)$/;

const beforePress = { el: /** @type {Element | null} */ (null), state: "", changes: 0 };

/** A button that a field's validation disables has not been used. @param {Element} el */
const stateOf = (el) => String(statesOf(el, roleOf(el) ?? "").filter((state) => state !== "disabled"));

/** @param {Element} el */
export function notePress(el) {
  catchUp();
  Object.assign(beforePress, { el, state: stateOf(el), changes: activity.count });
}

/** @param {Element} el */
export const hasChangedState = (el) => stateOf(el) !== beforePress.state;

/** @param {Element | null} el What was pressed, or its twin. @returns {"taken" | "lost" | "unknown"} */
export function fateOfPress(el) {
  if (!el?.isConnected) return "unknown";
  if (hasChangedState(el) || el.ariaExpanded === "true") return "taken";
  const role = roleOf(el) ?? "";
  if (ACTS_ON_PRESS.test(role) && (el.ariaSelected === "true" || isWithin(focusedElement(), el))) return "taken";
  if (el !== beforePress.el) return "lost";
  catchUp();
  // What is covered now has opened something.
  const wasRedrawn = activity.count > beforePress.changes && !("blocked" in pointOn(el, true));
  return wasRedrawn && (ACTS_ON_CLICK.test(role) || el.hasAttribute("onclick")) ? "lost" : "unknown";
}
