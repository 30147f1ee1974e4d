// The port to the native host: kept open unless the person has closed it, and shared by the clients.

import { changes, detach } from "./attachments.js";
import { Client, clients } from "./client.js";
import { answer } from "./commands.js";
import { joiner, split } from "./wire.js";

const HOST = "dev.tabwright.relay";
/** The channel on which this extension and the host greet each other. */
const GREETING = 0;
const FIRST_RETRY_MS = 250;
/** Wakes a worker that Chrome has ended, well before sessions give up on it. */
const WATCHDOG = { name: "connect", periodInMinutes: 0.1 };

export const link = {
  /** The person pressed Disconnect. */
  isOff: false,
  /** The build of the host, once it has answered. */
  hostBuild: "",
  /** Why the port last closed. */
  problem: "",
};

/** @type {chrome.runtime.Port | undefined} */
let port;
let retryMs = FIRST_RETRY_MS;

/** Tells this browser profile from any other, so that a session never comes back to other logins. */
const instance = chrome.storage.local.get(["instance", "isOff"]).then(async (saved) => {
  link.isOff = saved.isOff === true;
  const id = typeof saved.instance === "string" ? saved.instance : crypto.randomUUID().slice(0, 8);
  await chrome.storage.local.set({ instance: id });
  return id;
});

/** @param {number} channel @param {string} text */
function post(channel, text) {
  for (const piece of split(channel, text)) port?.postMessage(piece);
}

/** @param {number} channel @param {string} text */
function receive(channel, text) {
  if (channel === GREETING) {
    [link.hostBuild, link.problem, retryMs] = [text, "", FIRST_RETRY_MS];
    changes.dispatchEvent(new Event("change"));
  } else if (text === "") {
    drop(channel);
  } else {
    const client = clients.get(channel) ?? new Client((reply) => post(channel, reply));
    clients.set(channel, client);
    if (!client.isClosed) answer(client, text);
  }
}

/** @param {Client} client */
function release(client) {
  client.isClosed = true;
  detach(client);
}

/** @param {number} channel */
function drop(channel) {
  const client = clients.get(channel);
  clients.delete(channel);
  if (client) release(client);
}

function closePort() {
  port?.disconnect();
  [port, link.hostBuild] = [undefined, ""];
  [...clients.keys()].forEach(drop);
  changes.dispatchEvent(new Event("change"));
}

export async function connect() {
  const id = await instance;
  if (port || link.isOff) return;
  chrome.alarms.create(WATCHDOG.name, { periodInMinutes: WATCHDOG.periodInMinutes });
  port = chrome.runtime.connectNative(HOST);
  port.onMessage.addListener(joiner(receive));
  port.onDisconnect.addListener(() => {
    link.problem = chrome.runtime.lastError?.message ?? "";
    closePort();
    // After a few quick tries, it is left to the watchdog.
    if (retryMs <= 2000) setTimeout(connect, retryMs);
    retryMs *= 2;
  });
  post(GREETING, id);
}

/** Ends every session, and lets go of their tabs. @param {string} reason */
export function dismiss(reason) {
  for (const client of clients.values()) {
    client.emit("Tabwright.dismissed", { reason });
    release(client);
  }
}

/** Lasts through restarts. @param {boolean} isOff */
export async function turn(isOff) {
  await instance;
  link.isOff = isOff;
  if (isOff) dismiss("the user pressed Disconnect in the extension");
  await chrome.storage.local.set({ isOff });
  if (!link.isOff) return connect();
  chrome.alarms.clear(WATCHDOG.name);
  closePort();
}
