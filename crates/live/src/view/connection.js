// The socket to the daemon. It reconnects by itself.

/**
 * @typedef {{kind: string, message: string, text: string}} Dialog
 * @typedef {{id: string, title: string, url: string, opener: string | null, dialog: Dialog | null, isCrashed: boolean}} Tab
 * @typedef {object} Session
 * @property {string} id
 * @property {string} profile
 * @property {"Alive" | "Reconnecting" | "Recovering" | "Dead"} status
 * @property {"agent" | "paused" | "person"} control
 * @property {boolean} isTeaching
 * @property {{call: number, reason: string, tab: string, isLesson: boolean} | null} request
 * @property {string | null} currentTab
 * @property {Tab[]} tabs
 */
/**
 * @typedef {object} Step
 * @property {string} id
 * @property {string} session
 * @property {string | null} tab
 * @property {number} at
 * @property {string} tool
 * @property {"running" | "done" | "failed" | "healed" | "taught"} state
 * @property {string} words
 * @property {string[]} details
 * @property {number | null} ms
 * @property {boolean} isNested
 */
/**
 * By type. `link` and `jpeg` are made here.
 * @typedef {object} Messages
 * @property {{state: "open" | "lost" | "refused"}} link
 * @property {{blob: Blob}} jpeg
 * @property {{sessions: Session[]}} sessions
 * @property {{steps: Step[]}} steps
 * @property {{step: Step}} step
 * @property {{tab: string, width: number, height: number}} picture
 * @property {{tab: string, x: number, y: number, isClick: boolean}} cursor
 * @property {{tab: string, list: {frame: string, options: [string, boolean][], selected: number}}} list
 * @property {{session: string, values: {label: string, value: string}[]}} taught
 * @property {{flow: {name: string, params?: Record<string, string>, secrets?: string[], steps: string[]}}} saved
 * @property {{message: string}} problem
 * @property {object} ping
 */

const RETRY_MS = 1000;
/** The daemon pings twice a second. A tunnel that has died may never close the socket. */
const SILENCE_MS = 6000;

const messages = new EventTarget();
/** @type {WebSocket | null} */
let socket = null;

/** @template {keyof Messages} K @param {K} type @param {(message: Messages[K]) => void} hear */
export function on(type, hear) {
  messages.addEventListener(type, (event) => hear(/** @type {CustomEvent} */ (event).detail));
}

/** @param {string} type @param {object} detail */
const emit = (type, detail) => messages.dispatchEvent(new CustomEvent(type, { detail }));

/** @param {string} type @param {object} [fields] */
export function send(type, fields) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ type, ...fields }));
}

export function connect() {
  const own = (socket = new WebSocket(`ws://${location.host}${location.pathname}socket`));
  let silence = 0;
  const reconnect = async () => {
    clearTimeout(silence);
    own.onclose = own.onmessage = null;
    own.close();
    // A socket does not say why it was refused.
    const reply = await fetch("icon.svg", { signal: AbortSignal.timeout(RETRY_MS) }).catch(() => null);
    emit("link", { state: reply?.status === 401 ? "refused" : "lost" });
    setTimeout(connect, RETRY_MS);
  };
  const expectMore = () => (clearTimeout(silence), (silence = setTimeout(reconnect, SILENCE_MS)));
  expectMore();
  own.onclose = reconnect;
  own.onopen = () => emit("link", { state: "open" });
  own.onmessage = ({ data }) => {
    expectMore();
    const message = data instanceof Blob ? { type: "jpeg", blob: data } : JSON.parse(data);
    for (const each of [message].flat()) emit(each.type, each);
  };
}

on("ping", () => send("pong"));
