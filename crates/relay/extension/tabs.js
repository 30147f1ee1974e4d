// Tells clients what becomes of their tabs, and keeps the person's tab in front of them.

import { attachments, changes, forget } from "./attachments.js";
import { clients } from "./client.js";
import { knownTargets, targetOfTab } from "./targets.js";

/** The last two tabs in front, the latest first, by window id. @type {Map<number, number[]>} */
const fronts = new Map();

/** @param {{tabId: number, windowId: number}} activated */
function noteFront({ tabId, windowId }) {
  fronts.set(windowId, [tabId, ...(fronts.get(windowId) ?? []).filter((id) => id !== tabId)].slice(0, 2));
}

/** Undoes a tab's coming to the front, unless the person was looking at its cause. @param {number} tabId @param {number} cause */
async function giveBackFront(tabId, cause) {
  const { active, windowId } = await chrome.tabs.get(tabId);
  const before = fronts.get(windowId)?.find((id) => id !== tabId);
  if (active && before !== undefined && before !== cause) await chrome.tabs.update(before, { active: true });
}

/**
 * A tab's `openerTabId` would not do: Chrome sets it to whichever tab is in front.
 * @param {{sourceTabId: number, tabId: number, url: string}} opened
 */
async function announcePopup({ sourceTabId, tabId, url }) {
  const opener = attachments.get(sourceTabId);
  if (!opener) return;
  // Chrome refuses to switch tabs while one is being dragged, and the popup must be announced anyway.
  const [target] = await Promise.all([targetOfTab(tabId), giveBackFront(tabId, sourceTabId).catch(() => {})]);
  opener.client.emit("Target.targetCreated", { targetInfo: { ...target, url, openerId: opener.targetId } });
}

/** The background tabs that are asking whether to leave, for which Chrome brings them forward. @type {Set<number>} */
const asking = new Set();

/** @param {chrome.debugger.DebuggerSession} source @param {string} method @param {any} params */
function followDialog({ tabId = -1 }, method, params) {
  if (method === "Page.javascriptDialogOpening" && params.type === "beforeunload") {
    if (![...fronts.values()].some(([front]) => front === tabId)) asking.add(tabId);
  } else if (method === "Page.javascriptDialogClosed" && asking.delete(tabId)) {
    giveBackFront(tabId, tabId).catch(() => {});
  }
}

/** @param {number} tabId */
function announceClosed(tabId) {
  forget(tabId);
  const targetId = knownTargets.get(tabId);
  if (knownTargets.delete(tabId)) clients.forEach((client) => client.emit("Target.targetDestroyed", { targetId }));
}

export function watchTabs() {
  chrome.tabs.onActivated.addListener(noteFront);
  chrome.windows.onRemoved.addListener((windowId) => fronts.delete(windowId));
  chrome.tabs.query({ active: true }).then((tabs) => {
    for (const { id = -1, windowId } of tabs) noteFront({ tabId: id, windowId });
  });
  // A popup may close before it is looked at.
  chrome.webNavigation.onCreatedNavigationTarget.addListener((opened) => announcePopup(opened).catch(() => {}));
  chrome.debugger.onEvent.addListener(followDialog);
  chrome.tabs.onRemoved.addListener(announceClosed);
  chrome.tabs.onUpdated.addListener((tabId, _change, { url = "", title = "" }) => {
    const attachment = attachments.get(tabId);
    if (!attachment) return;
    const targetInfo = { targetId: attachment.targetId, type: "page", url, title };
    attachment.client.emit("Target.targetInfoChanged", { targetInfo });
    changes.dispatchEvent(new Event("change"));
  });
}
