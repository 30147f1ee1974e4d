// Draws the tab's picture, and the agent's cursor over it.
import { on, send } from "./connection.js";
import { byId, sparingly } from "./dom.js";
import { onChange, view } from "./sessions.js";

export const canvas = byId("picture", HTMLCanvasElement);
const [screen, cursor, zoom] = ["screen", "cursor", "zoom"].map((id) => byId(id));

/** The page's viewport in CSS pixels, as in the picture that is drawn. */
let size = { width: 1280, height: 800 };
let next = { tab: "", ...size };
/** The tab whose pictures the daemon has been asked for. @type {string | null | undefined} */
let asked;

/** Where in the page a pointer is. @param {{clientX: number, clientY: number}} event */
export function pagePoint({ clientX, clientY }) {
  const box = canvas.getBoundingClientRect();
  return { x: ((clientX - box.left) * size.width) / box.width, y: ((clientY - box.top) * size.height) / box.height };
}

/** A view that nobody can see gets no pictures, and so costs the agent nothing. */
function askForPictures() {
  const tab = view.link !== "open" ? undefined : document.hidden ? null : (view.tab?.id ?? null);
  if (tab !== asked) send("show", { tab: (asked = tab) });
  if (canvas.dataset.tab && canvas.dataset.tab !== view.tab?.id) {
    canvas.getContext("2d")?.reset();
    delete canvas.dataset.tab;
  }
  cursor.hidden ||= !canvas.dataset.tab || view.session?.control === "person";
}
onChange(askForPictures);
document.addEventListener("visibilitychange", askForPictures);

on("picture", (picture) => (next = picture));

on("jpeg", async ({ blob }) => {
  const { tab, width, height } = next;
  const bitmap = await createImageBitmap(blob).catch(() => null);
  send("drawn");
  if (bitmap && tab === view.tab?.id) {
    if (canvas.width !== bitmap.width || canvas.height !== bitmap.height)
      [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
    canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
    size = { width, height };
    canvas.dataset.tab = tab;
    screen.style.setProperty("--width", `${width}px`);
    screen.style.setProperty("--aspect", String(width / height));
  }
  bitmap?.close();
});

let pointed = { tab: "", x: 0, y: 0, isClick: false };
const drawCursorSoon = sparingly((isInBurst) => {
  const { tab, x, y, isClick } = pointed;
  if (tab !== view.tab?.id || view.session?.control === "person") return;
  const share = (/** @type {number} */ part) => `${100 * Math.min(Math.max(part, 0), 0.94)}%`;
  Object.assign(cursor.style, { left: share(x / size.width), top: share(y / size.height) });
  cursor.hidden = false;
  cursor.classList.toggle("hurried", isInBurst);
  cursor.classList.toggle("clicked", isClick && !isInBurst);
}, 0);
on("cursor", (message) => ((pointed = message), drawCursorSoon()));
cursor.onanimationend = () => cursor.classList.remove("clicked");

zoom.onclick = () => (zoom.ariaPressed = String(byId("stage").classList.toggle("actual-size")));
