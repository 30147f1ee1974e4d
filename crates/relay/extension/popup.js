// Shows the person which tabs agents are using, and lets them end that.

/** @import { Status } from "./worker.js" */

const element = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** The state's class and name, and a sentence on it. @param {Status} status */
function describe({ isOff, hostBuild, build, problem, tabs }) {
  if (isOff) return ["", "Disconnected", "No agent can use this browser until you connect it."];
  if (!hostBuild) return ["bad", "Not connected", `${problem} Run “tabwright doctor” in a terminal.`];
  if (hostBuild !== build)
    return ["bad", "Out of date", `This is ${build}, and tabwright is ${hostBuild}. Run “tabwright self-reload”.`];
  return ["good", "Connected", ["No tab is in use.", "1 tab is in use:"][tabs.length] ?? `${tabs.length} tabs are in use:`];
}

/** A click shows the tab. @param {chrome.tabs.Tab} tab */
function row({ id, windowId, title, url }) {
  const button = document.createElement("button");
  button.appendChild(document.createElement("span")).textContent = title ?? "";
  button.appendChild(document.createElement("small")).textContent = url ?? "";
  button.onclick = () => {
    chrome.tabs.update(id, { active: true });
    chrome.windows.update(windowId, { focused: true });
  };
  const item = document.createElement("li");
  item.append(button);
  return item;
}

const worker = chrome.runtime.connect();
worker.onDisconnect.addListener(() => location.reload());
worker.onMessage.addListener((/** @type {Status} */ status) => {
  [element("state").className, element("state").textContent, element("detail").textContent] = describe(status);
  element("tabs").replaceChildren(...status.tabs.map(row));
  Object.assign(element("turn"), {
    hidden: false,
    textContent: status.isOff ? "Connect" : "Disconnect",
    onclick: () => worker.postMessage({ isOff: !status.isOff }),
  });
});
