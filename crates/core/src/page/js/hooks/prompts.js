// Notes each call that makes Chrome ask the person something. CDP reports none of them.
import { replace } from "./replace.js";

const WEB_SCHEME = /^(https?|about|blob|data|file|filesystem|javascript|view-source|chrome[\w-]*):/;

/** Chrome would ask about a link to another app, and drop the tab's input until it had an answer.
 * @param {(url: string) => void} note */
export function stopAppLinks(note) {
  const { navigation } = /** @type {{navigation?: EventTarget}} */ (/** @type {unknown} */ (window));
  navigation?.addEventListener("navigate", (/** @type {Event & {destination?: {url: string}}} */ event) => {
    const url = event.destination?.url;
    if (!url || WEB_SCHEME.test(url) || !event.cancelable) return;
    event.preventDefault();
    note(url);
  });
}

/** Returns what undoes it.
 * @param {(name: string) => void} note
 * @param {boolean} isUnattended A prompt that holds the tab's input until it is answered is then turned down. */
export function watchPrompts(note, isUnattended) {
  /** @param {any} owner @param {string} method @param {(args: any[]) => string} nameOf */
  const asks = (owner, method, nameOf) => replace(owner, method, (call, args) => (note(nameOf(args)), call(...args)));
  /** @type {Parameters<typeof replace>[2]} */
  const passkey = (call, args) => {
    // A conditional request only adds to a field's suggestions.
    if (!args[0]?.publicKey || args[0].mediation === "conditional") return call(...args);
    note("passkey");
    const refusal = new DOMException("The operation either timed out or was not allowed.", "NotAllowedError");
    return isUnattended ? Promise.reject(refusal) : call(...args);
  };
  return [
    ...["get", "create"].map((method) => replace(window.CredentialsContainer?.prototype, method, passkey)),
    replace(window, "print", (call) => (note("print"), isUnattended ? undefined : call())),
    ...["getCurrentPosition", "watchPosition"].map((method) =>
      asks(Geolocation.prototype, method, () => "geolocation"),
    ),
    ...["read", "readText"].map((method) => asks(window.Clipboard?.prototype, method, () => "clipboard-read")),
    asks(window.Notification, "requestPermission", () => "notifications"),
    asks(window.MediaDevices?.prototype, "getUserMedia", ([wanted]) => (wanted?.video ? "camera" : "microphone")),
  ];
}
