// Passes the mouse and the wheel on. A finger's tap is a click, and its drag scrolls.
import { byId } from "./dom.js";
import { keyboard, modifiersOf } from "./keyboard.js";
import { canvas, pagePoint } from "./picture.js";
import { isInControl, relay } from "./sessions.js";

const BUTTONS = ["left", "middle", "right"];
const MULTIPLE_CLICK_MS = 400;
const TAP_SLOP_PX = 8;
const LINE_PX = 40;

let lastPress = { at: -Infinity, clientX: 0, clientY: 0, count: 0 };
/** @type {{last: PointerEvent, isScrolling: boolean} | null} */
let touch = null;

/** @param {MouseEvent} event */
const isNearLastPress = ({ clientX, clientY }) =>
  Math.hypot(clientX - lastPress.clientX, clientY - lastPress.clientY) < TAP_SLOP_PX;

/** @param {MouseEvent} event */
const placed = (event) => ({ ...pagePoint(event), buttons: event.buttons, modifiers: modifiersOf(event) });

/** @param {PointerEvent} event @param {boolean} isDown */
function relayButton(event, isDown) {
  const button = BUTTONS[Math.max(event.button, 0)];
  const buttons = isDown ? event.buttons || 1 : 0;
  if (button) relay({ kind: "button", ...placed(event), buttons, button, count: lastPress.count, isDown });
}

canvas.onpointerdown = (event) => {
  if (!isInControl()) return;
  const { timeStamp: at, clientX, clientY } = event;
  const isAnother = at - lastPress.at < MULTIPLE_CLICK_MS && isNearLastPress(event);
  lastPress = { at, clientX, clientY, count: isAnother ? (lastPress.count % 3) + 1 : 1 };
  // An input method shows its candidates by the box that it writes to.
  Object.assign(keyboard.style, { left: `${event.offsetX}px`, top: `${event.offsetY}px` });
  if (event.pointerType === "touch") {
    touch = event.isPrimary ? { last: event, isScrolling: false } : null;
    return;
  }
  canvas.setPointerCapture(event.pointerId);
  keyboard.focus({ preventScroll: true });
  relayButton(event, true);
};

canvas.onpointermove = (event) => {
  if (event.pointerType !== "touch") return relay({ kind: "move", ...placed(event) });
  if (!touch || !(touch.isScrolling ||= !isNearLastPress(event))) return;
  const [dx, dy] = [touch.last.clientX - event.clientX, touch.last.clientY - event.clientY];
  const [from, to] = [pagePoint(touch.last), pagePoint(event)];
  touch.last = event;
  // At its actual size the picture itself moves, until it reaches its edge.
  const stage = byId("stage");
  const before = [stage.scrollLeft, stage.scrollTop];
  stage.scrollBy(dx, dy);
  if (before[0] === stage.scrollLeft && before[1] === stage.scrollTop)
    relay({ kind: "wheel", ...pagePoint(lastPress), dx: from.x - to.x, dy: from.y - to.y, modifiers: 0 });
};

canvas.onpointerup = (event) => {
  if (event.pointerType !== "touch") return relayButton(event, false);
  if (touch && !touch.isScrolling) {
    relay({ kind: "move", ...placed(event) });
    for (const isDown of [true, false]) relayButton(event, isDown);
  }
  touch = null;
};

canvas.onpointercancel = () => (touch = null);
// The press would take the focus from the keyboard's box.
for (const type of ["mousedown", "contextmenu"])
  canvas.addEventListener(type, (event) => isInControl() && event.preventDefault());

canvas.addEventListener(
  "wheel",
  (event) => {
    if (!isInControl()) return;
    event.preventDefault();
    const unit = [1, LINE_PX, canvas.height][event.deltaMode];
    relay({ kind: "wheel", ...placed(event), dx: event.deltaX * unit, dy: event.deltaY * unit });
  },
  { passive: false },
);
