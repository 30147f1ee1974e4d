// The tabs that the debugger is attached to, each for one client, as flat CDP sessions.

import { Refusal } from "./client.js";
import { targetById, targets } from "./targets.js";

/** @import { Client } from "./client.js" */
/** @typedef {{client: Client, tabId: number, targetId: string, sessionId: string}} Attachment */

/** By tab id. @type {Map<number, Attachment>} */
export const attachments = new Map();
/** By session id: the tabs' own, and those of their frames and workers. @type {Map<string, Attachment>} */
const sessions = new Map();
/** Says `change` when there is something new for the popup to show. */
export const changes = new EventTarget();

/**
 * Attaching and detaching take turns. First go the attachments of an earlier worker, which outlive it.
 * @type {Promise<unknown>}
 */
let lastTurn = targets().then((all) => Promise.allSettled(all.map(({ tabId }) => chrome.debugger.detach({ tabId }))));

/** @template T @param {() => Promise<T>} work */
function inTurn(work) {
  const turn = lastTurn.then(work);
  lastTurn = Promise.allSettled([turn]);
  return turn;
}

/** @param {Client} client @param {string} targetId */
export const attach = (client, targetId) =>
  inTurn(async () => {
    const { tabId } = await targetById(targetId);
    if (attachments.has(tabId))
      throw new Refusal("another tabwright process is using that tab", "Use another, or end that session.");
    await chrome.debugger.attach({ tabId }, "1.3").catch(({ message }) => {
      throw new Refusal(
        `Chrome keeps extensions out of this tab (${message})`,
        "Its own pages, the Web Store and pages with another extension's frame need a profile that tabwright launches.",
      );
    });
    const attachment = { client, tabId, targetId, sessionId: crypto.randomUUID() };
    attachments.set(tabId, attachment);
    sessions.set(attachment.sessionId, attachment);
    changes.dispatchEvent(new Event("change"));
    return attachment.sessionId;
  });

/** Lets go of a client's tabs, or of one. @param {Client} client @param {string} [sessionId] */
export const detach = (client, sessionId) =>
  inTurn(async () => {
    for (const attachment of [...attachments.values()]) {
      if (attachment.client !== client || (sessionId && attachment.sessionId !== sessionId)) continue;
      forget(attachment.tabId);
      await chrome.debugger.detach({ tabId: attachment.tabId }).catch(() => {});
    }
  });

/** For a tab that the debugger has left. @param {number | undefined} tabId */
export function forget(tabId = -1) {
  const attachment = attachments.get(tabId);
  if (!attachment) return;
  attachments.delete(tabId);
  for (const [id, owner] of sessions) if (owner === attachment) sessions.delete(id);
  const { client, sessionId, targetId } = attachment;
  client.emit("Target.detachedFromTarget", { sessionId, targetId });
  changes.dispatchEvent(new Event("change"));
}

/**
 * Sends at once, so that commands keep their order.
 * @param {Client} client @param {string} sessionId @param {string} method @param {Record<string, unknown>} params
 */
export async function forward(client, sessionId, method, params) {
  const attachment = sessions.get(sessionId);
  if (attachment?.client !== client) throw new Error("Session with given id not found.");
  const { tabId } = attachment;
  try {
    return await chrome.debugger.sendCommand(
      sessionId === attachment.sessionId ? { tabId } : { tabId, sessionId },
      method,
      params,
    );
  } catch (thrown) {
    // Chrome fails a closing tab's commands before it says that the tab is gone. The client must hear that first.
    if (/^Error: (Detached while|Debugger is not attached)/.test(`${thrown}`) && sessions.has(sessionId)) forget(tabId);
    if (method === "DOM.setFileInputFiles" && `${thrown}`.includes("Not allowed"))
      throw new Refusal(
        "Chrome does not let the extension upload files",
        'Ask the user to turn on "Allow access to file URLs" in its details at chrome://extensions.',
      );
    throw thrown;
  }
}

/** @param {chrome.debugger.DebuggerSession} source @param {string} method @param {any} params */
export function passEvent({ tabId = -1, sessionId }, method, params) {
  const attachment = attachments.get(tabId);
  if (!attachment) return;
  if (method === "Target.attachedToTarget") sessions.set(params.sessionId, attachment);
  if (method === "Target.detachedFromTarget") sessions.delete(params.sessionId);
  // An extension may not hear the browser's download events, but a page has twins of them.
  if (method.startsWith("Page.download")) attachment.client.emit(method.replace("Page", "Browser"), params);
  else attachment.client.emit(method, params, sessionId ?? attachment.sessionId);
}
