// What the host asks in order to point, drag and scroll.
import { closest, elementAt, focusedElement, frameIds, isVisible } from "../dom/flat-tree.js";
import { roleOf } from "../dom/roles.js";
import { acted, actOn, cornersOf, describeTarget, elementFor, frameElementFor, outward } from "../host/elements.js";
import { aim, describe, frameObstacle, middleInView, reaches, throughFrame } from "../input/aim.js";
import { landing, pastMiddle } from "../input/drag.js";
import { disarm, follow, guard, guardPointer, witnessDrop, witnessPointer } from "../input/guard.js";
import { fateOfPress, hasChangedState } from "../input/press.js";
import { scrollWithin } from "../input/scroll.js";
import { entries, entryOf, idFor } from "../locate/refs.js";
import { beginAction } from "../outcome/action.js";
import { noteLift } from "../outcome/landing.js";
import { listening } from "../view/clickable.js";
import { refresh } from "../view/tree.js";

/** @typedef {import("../input/aim.js").Point} Point */

/** Their input goes to another document, or to a pop-up of Chrome's. */
const PASSES_INPUT_ON =
  "iframe,frame,embed,object,select,input:is([type=color],[type^=date],[type=month],[type=time],[type=week])";

/** Chrome counts an event even if the page stops it before our listeners. @param {string} type */
const inputCount = (type) => performance.eventCounts.get(type) ?? 0;

export const pointerMethods = {
  inputCount,
  /** `presses` is null if this document would not hear of one. @param {Point} point */
  at({ x, y }) {
    const el = elementAt(x + (visualViewport?.offsetLeft ?? 0), y + (visualViewport?.offsetTop ?? 0));
    if (!el) return null;
    const element = describeTarget(actOn(idFor(closest(el, (each) => entryOf(each) ?? roleOf(each)) ?? el)));
    const isHeard = !el.matches(`${PASSES_INPUT_ON},:disabled`) && !document.querySelector(":is(select,input):open");
    return { element, presses: isHeard ? inputCount("pointerdown") : null };
  },
  /** `keys` is null if this document would not hear of one. @param {string} type The event to count. */
  focused(type) {
    beginAction();
    const el = focusedElement();
    const isNothing = !el || (el === document.body && !document.body.isContentEditable);
    return {
      element: isNothing ? null : describeTarget(el),
      frame: (el && frameIds.get(el)) ?? null,
      keys: el?.matches(PASSES_INPUT_ON) || !document.hasFocus() ? null : inputCount(type),
      isTerminal: !!el?.closest(".xterm"),
    };
  },

  /** @param {number} id @param {Parameters<typeof aim>[1] & {guard: boolean}} options */
  async aim(id, options) {
    const el = actOn(id);
    const aimed = await aim(el, options);
    if ("blocked" in aimed) return aimed;
    // Frames have passed, and a list may have refilled the row.
    if (idFor(el) !== id) return { blocked: "detached" };
    (options.guard ? guardPointer : witnessPointer)(el);
    return {
      local: aimed.point,
      points: [outward(aimed.point), ...cornersOf(aimed.box)],
      scrolledBy: aimed.scrolledBy,
    };
  },
  /** Whether the guarded element is at a point of this frame. @param {Point} point */
  isUnder: ({ x, y }) => !!guard && reaches(elementAt(x, y), guard.el, true),
  /** What came of a press that no click followed. A twin may have taken the element's place. @param {number} id */
  fateOfPress(id) {
    if (!guard?.el.isConnected) refresh(false);
    return fateOfPress(entries[id - 1].el);
  },
  /** @param {number} id */
  lift: (id) => noteLift(elementFor(id)),
  /** @param {number} id */
  async dropPoint(id) {
    const el = elementFor(id);
    if (!isVisible(el)) return { blocked: "hidden" };
    const point = await middleInView(el);
    witnessDrop(el, acted.on);
    return outward(pastMiddle(point, el, acted.on));
  },
  /** @param {number} id */
  land: (id) => landing(elementFor(id)),
  /** @param {number} id */
  beginUpload: (id) => void actOn(id),
  /** Whether the element, or one close around it, is known to listen for a drop. @param {number} id */
  listensForDrop(id) {
    const el = elementFor(id);
    const near = [el, el.parentElement, el.parentElement?.parentElement].filter((each) => each !== document.body);
    return near.some((each) => each && (each.hasAttribute("ondrop") || listening.get(each) === "other"));
  },
  /** Maps points out of a child frame. @param {string} frameId @param {Point[]} points @param {boolean} test Hit-test the first. */
  fromFrame(frameId, points, test) {
    const frame = frameElementFor(frameId);
    const mapped = points.map((point) => throughFrame(frame, point));
    return (test && frameObstacle(frame, mapped[0])) || { points: mapped.map(outward) };
  },
  /** @param {Point | null} point Where the pointer is, if it should follow the element. @param {boolean} end */
  verdict(point, end) {
    if (end) disarm();
    const moved = point && follow(point);
    const stray = guard?.stray?.isConnected ? describe(guard.stray) : null;
    // A page may swallow events before we hear them, but not this.
    if (guard?.el.matches(":hover")) guard.arrived.add("pointermove");
    return {
      arrived: [...(guard?.arrived ?? [])],
      cancelled: [...(guard?.latest.values() ?? [])].filter((event) => event.defaultPrevented).map(({ type }) => type),
      stopped: !!guard?.stray,
      stray,
      keys: guard?.keys ?? 0,
      stayedAtLabel: !!guard?.stayedAtLabel && !hasChangedState(guard.el),
      moved: moved && outward(moved),
    };
  },

  /** @param {number | null} id @param {number} x @param {number} y @param {boolean} byScreens `x` and `y` give only the way. */
  scroll: (id, x, y, byScreens) => scrollWithin(id ? actOn(id) : null, x, y, byScreens),
  /** @param {number} id @param {ScrollLogicalPosition} block */
  reveal(id, block) {
    const el = actOn(id);
    if (!isVisible(el)) return { blocked: "hidden" };
    const before = el.getBoundingClientRect().top;
    el.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    return { scrolledBy: before - el.getBoundingClientRect().top };
  },
};
