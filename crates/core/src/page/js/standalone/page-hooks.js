// Runs in the page's own world, where alone its calls to the browser can be seen. `outcome/hooks.js` speaks to it.
import { shareInternals } from "../hooks/element-internals.js";
import { standInForPickers } from "../hooks/file-pickers.js";
import { stopAppLinks, watchPrompts } from "../hooks/prompts.js";
import { followTimers } from "../hooks/timers.js";

/** An action that fails does not say that it is over. */
const LONGEST_ACTION_MS = 15000;
const MAX_PROMPTS = 5;

/** Between actions the page has the browser's own functions, unless nobody is there to answer a prompt.
 * @param {string} token Makes a type of event that the page does not know. @param {boolean} isUnattended */
export function plantHooks(token, isUnattended) {
  // In a sandbox that forbids scripts, each call of a listener would be an error in the console.
  if (matchMedia("(scripting: none)").matches) return;
  /** @type {Set<string>} */
  const prompts = new Set();
  const note = (/** @type {string} */ name) => void (prompts.size < MAX_PROMPTS && prompts.add(name));
  /** @type {{timers: ReturnType<typeof followTimers>, undo: (() => void)[]} | null} */
  let raised = null;
  let expiry = 0;
  const lower = () => {
    raised?.undo.forEach((undo) => undo());
    raised = null;
  };
  const isRaised = () => (performance.now() > expiry && lower(), !!raised);
  /** @type {Record<string, () => unknown[] | undefined>} */
  const answers = {
    begin() {
      if (!isRaised()) {
        const timers = followTimers(isRaised);
        raised = {
          timers,
          undo: [...timers.undo, ...standInForPickers(), ...(isUnattended ? [] : watchPrompts(note, false))],
        };
      }
      expiry = performance.now() + LONGEST_ACTION_MS;
      return [];
    },
    timers: () => raised?.timers.list(),
    end() {
      const asked = [...prompts];
      prompts.clear();
      lower();
      return asked;
    },
  };
  if (isUnattended) {
    watchPrompts(note, true);
    stopAppLinks(note);
  }
  shareInternals(token);
  const [send, Answer, stringify] = [dispatchEvent.bind(window), CustomEvent, JSON.stringify];
  addEventListener(token, (event) => {
    const answer = answers[/** @type {CustomEvent} */ (event).detail]?.() ?? [];
    send(new Answer(`${token}answer`, { detail: stringify(answer) }));
  });
}
