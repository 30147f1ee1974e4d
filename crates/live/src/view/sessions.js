// The sessions and their tabs, and which tab is shown. That follows the work unless the person picks one.
import { on, send } from "./connection.js";
import { byId, make } from "./dom.js";

/** @import { Session, Tab } from "./connection.js" */

/** @type {{link: "connecting" | "open" | "lost" | "refused", sessions: Session[], session?: Session, tab?: Tab}} */
export const view = { link: "connecting", sessions: [] };

/** The link may name the session to begin with. */
let wanted = { session: location.hash.slice(1), tab: "", isPicked: false };
/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener */
export const onChange = (listener) => void listeners.push(listener);

export const isInControl = () => view.link === "open" && view.session?.control === "person";

/** @param {object} input */
export function relay(input) {
  if (isInControl()) send("input", { tab: view.tab?.id, input });
}

function update() {
  const session = view.sessions.find(({ id }) => id === wanted.session) ?? view.sessions.at(-1);
  const tabWith = (/** @type {string | null | undefined} */ id) => session?.tabs.find((tab) => tab.id === id);
  const tab = tabWith(wanted.tab) ?? tabWith(view.tab?.opener) ?? tabWith(session?.currentTab) ?? session?.tabs[0];
  if (tab && session) wanted = { session: session.id, tab: tab.id, isPicked: wanted.isPicked && tab.id === wanted.tab };
  Object.assign(view, { session, tab });
  drawList();
  for (const listener of listeners) listener();
}

/** @param {Session} session @param {Tab} tab */
function tabItem(session, tab) {
  const place = URL.parse(tab.url)?.host || tab.url;
  const note = [session.currentTab === tab.id && "agent", tab.dialog && "dialog", tab.isCrashed && "crashed"];
  const pick = () => {
    wanted = { session: session.id, tab: tab.id, isPicked: tab.id !== session.currentTab };
    update();
  };
  const lines = [tab.title || place, [place, ...note.filter(Boolean)].join(" · ")].map((it) => make("span", {}, it));
  const properties = { id: `tab-${tab.id}`, ariaCurrent: String(tab === view.tab), onclick: pick };
  return make("li", {}, make("button", properties, ...lines));
}

let drawn = "";

function drawList() {
  const state = JSON.stringify([view.sessions, view.tab?.id]);
  if (state === drawn) return;
  drawn = state;
  const focused = byId("sessions").querySelector(":focus")?.id;
  const item = (/** @type {Session} */ session) => {
    const held = { agent: "", paused: "paused", person: "yours" }[session.control];
    const badge = session.request ? "needs you" : session.status === "Alive" ? held : session.status.toLowerCase();
    const title = make("h2", {}, `${session.id} · ${session.profile} `, make("span", { className: "badge" }, badge));
    return make("li", {}, title, make("ul", {}, ...session.tabs.map((tab) => tabItem(session, tab))));
  };
  byId("sessions").replaceChildren(...view.sessions.map(item));
  if (focused) document.getElementById(focused)?.focus();
}

on("link", ({ state }) => {
  view.link = state;
  if (state !== "open") view.sessions = [];
  update();
});

on("sessions", ({ sessions }) => {
  const before = (/** @type {Session} */ session) => view.sessions.find(({ id }) => id === session.id);
  const asking = sessions.find((it) => it.request && it.request.call !== before(it)?.request?.call);
  const now = sessions.find(({ id }) => id === view.session?.id);
  const popup = now?.tabs.find(
    (tab) => tab.opener === view.tab?.id && !view.session?.tabs.some(({ id }) => id === tab.id),
  );
  const isBusyElsewhere = (isInControl() || (!view.session && wanted.session)) && asking?.id !== wanted.session;
  if (asking?.request && !isBusyElsewhere) wanted = { session: asking.id, tab: asking.request.tab, isPicked: false };
  else if (popup && now?.control === "person") wanted.tab = popup.id;
  else if (now?.control === "agent" && !wanted.isPicked && now.currentTab !== view.session?.currentTab)
    wanted.tab = now.currentTab ?? "";
  view.sessions = sessions;
  update();
});

on("step", ({ step }) => {
  const isWork = step.state === "running" && step.session === wanted.session && view.session?.control === "agent";
  if (!isWork || !step.tab || step.tab === wanted.tab || wanted.isPicked) return;
  wanted.tab = step.tab;
  update();
});
