// The browser-level commands. Chrome refuses them to an extension, so they are answered from its other APIs.

import { attach, attachments, detach, forward } from "./attachments.js";
import { BUILD } from "./build.js";
import { protocolError } from "./client.js";
import { knownTargets, tabOf, targetById, targetOfTab, targets } from "./targets.js";

/** @import { Client } from "./client.js" */
/** @typedef {(params: any, client: Client) => object | void | Promise<object | void>} Command */

/** Long enough for the reply to leave before the worker ends. */
const FAREWELL_MS = 50;

const product = navigator.userAgent.match(/\w*Chrome\/[\d.]+/)?.[0] ?? "Chrome";

/** @param {string[]} targetIds */
async function tabIdsOf(targetIds) {
  const found = await Promise.all(targetIds.map(targetById));
  return /** @type {[number, ...number[]]} */ (found.map(({ tabId }) => tabId));
}

/** Any tab can reach the cookies of the whole profile. @param {string} method @returns {Command} */
const throughATab = (method) => (params, client) => {
  const attachment = [...attachments.values()].find((each) => each.client === client);
  if (!attachment) throw new Error("no tab is open through which to reach the cookies");
  return forward(client, attachment.sessionId, method, params);
};

/** @type {Record<string, Command>} */
const COMMANDS = {
  "Browser.getVersion": () => ({
    protocolVersion: "1.3",
    product,
    revision: "",
    userAgent: navigator.userAgent,
    jsVersion: "",
  }),
  "Browser.getWindowForTarget": async ({ targetId }) => ({ windowId: (await tabOf(targetId)).windowId }),

  "Storage.getCookies": throughATab("Storage.getCookies"),
  "Storage.setCookies": throughATab("Storage.setCookies"),

  // Popups and closed tabs are always announced.
  "Target.setDiscoverTargets": () => {},
  "Target.getTargets": async () => ({ targetInfos: await targets() }),
  "Target.getTargetInfo": async ({ targetId }) => ({ targetInfo: await targetById(targetId) }),
  "Target.attachToTarget": async ({ targetId }, client) => ({ sessionId: await attach(client, targetId) }),
  "Target.detachFromTarget": ({ sessionId }, client) => detach(client, sessionId),
  "Target.closeTarget": async ({ targetId }) => chrome.tabs.remove((await targetById(targetId)).tabId),

  async "Target.createTarget"({ url, background, newWindow, windowId }) {
    const tab = newWindow
      ? (await chrome.windows.create({ url, focused: !background }))?.tabs?.[0]
      : await chrome.tabs.create({ url, windowId, active: !background });
    return { targetId: (await targetOfTab(tab?.id)).targetId };
  },

  async "Target.activateTarget"({ targetId }) {
    const { id, windowId } = await tabOf(targetId);
    await chrome.tabs.update(id, { active: true });
    await chrome.windows.update(windowId, { focused: true });
  },

  async "Tabwright.getTabs"() {
    const [all] = await Promise.all([chrome.tabs.query({}), targets()]);
    const tabs = all.map(({ id = -1, windowId, active, groupId }) => {
      return { targetId: knownTargets.get(id), windowId, active, groupId };
    });
    return { tabs: tabs.filter((tab) => tab.targetId) };
  },

  async "Tabwright.groupTabs"({ targetIds, groupId, title, color, collapsed }) {
    const tabIds = await tabIdsOf(targetIds);
    // Left to itself, Chrome would move the tabs to the window in front.
    const place = groupId == null ? { createProperties: { windowId: (await tabOf(targetIds[0])).windowId } } : { groupId };
    const id = await chrome.tabs.group({ tabIds, ...place });
    const looks = Object.entries({ title, color, collapsed }).filter(([, value]) => value != null);
    await chrome.tabGroups.update(id, Object.fromEntries(looks));
    return { groupId: id };
  },

  "Tabwright.ungroupTabs": async ({ targetIds }) => chrome.tabs.ungroup(await tabIdsOf(targetIds)),

  // Every version must answer these three alike, as they are how a mismatch is found and mended.
  "Tabwright.describe": () => ({ build: BUILD, product, attached: attachments.size }),
  "Tabwright.reload": () => void setTimeout(() => chrome.runtime.reload(), FAREWELL_MS),
  "Tabwright.uninstall": () => void setTimeout(() => chrome.management.uninstallSelf(), FAREWELL_MS),
};

/** Answers one CDP message. @param {Client} client @param {string} text */
export async function answer(client, text) {
  let id;
  try {
    const request = JSON.parse(text);
    const { sessionId, method, params = {} } = request;
    id = request.id;
    if (!sessionId && !Object.hasOwn(COMMANDS, method)) throw new Error(`'${method}' wasn't found`);
    const result = await (sessionId ? forward(client, sessionId, method, params) : COMMANDS[method](params, client));
    client.send({ id, result: result ?? {} });
  } catch (thrown) {
    client.send({ id, error: protocolError(thrown) });
  }
}
