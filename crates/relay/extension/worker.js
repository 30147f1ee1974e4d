// The service worker. Chrome wakes it only for listeners that are added as it starts, so they are all added here.

import { attachments, changes, forget, passEvent } from "./attachments.js";
import { BUILD } from "./build.js";
import { connect, dismiss, link, turn } from "./link.js";
import { watchTabs } from "./tabs.js";

/** What the popup shows. */
async function status() {
  const tabs = (await chrome.tabs.query({})).filter(({ id = -1 }) => attachments.has(id));
  return { ...link, build: BUILD, tabs };
}
/** @typedef {Awaited<ReturnType<typeof status>>} Status */

/** @param {chrome.runtime.Port} popup */
function servePopup(popup) {
  const open = new AbortController();
  const tell = async () => {
    const now = await status();
    if (!open.signal.aborted) popup.postMessage(now);
  };
  changes.addEventListener("change", tell, { signal: open.signal });
  popup.onDisconnect.addListener(() => open.abort());
  popup.onMessage.addListener(({ isOff }) => turn(isOff).then(tell));
  connect().then(tell);
}

chrome.debugger.onEvent.addListener(passEvent);
chrome.debugger.onDetach.addListener(({ tabId }, reason) => {
  // Attaching again would overrule the person.
  if (reason === "canceled_by_user") dismiss("the user pressed Cancel on Chrome's debugging bar");
  forget(tabId);
});
watchTabs();
chrome.runtime.onConnect.addListener(servePopup);
chrome.runtime.onStartup.addListener(connect);
chrome.runtime.onInstalled.addListener(connect);
chrome.alarms.onAlarm.addListener(connect);

const showCount = () => chrome.action.setBadgeText({ text: attachments.size ? `${attachments.size}` : "" });
changes.addEventListener("change", showCount);
showCount();
connect();
