// What the host asks after input: whether the page is done, and what a person would have noticed.
import { surfaceOf } from "../dom/surfaces.js";
import { acted } from "../host/elements.js";
import { endAction } from "../outcome/action.js";
import { standingErrors, takeRejectedFields, wasSubmittedSince } from "../outcome/form-errors.js";
import { takeFormattingChange } from "../outcome/formatting.js";
import { timeToNextTimer } from "../outcome/hooks.js";
import { takeLanding } from "../outcome/landing.js";
import { noteTakenValue, takeLateChange } from "../outcome/late-change.js";
import { takeMessages } from "../outcome/passing-messages.js";
import { takeDownloadCount } from "../settle/downloads.js";
import { waitUntilQuiet } from "../settle/quiet.js";

/** A timer that input sets is a debounce, up to these delays. A longer one hides a toast or saves a draft. */
const AWAITED_DELAYS = { typing: 800, press: 500, hover: 0 };
const HOVER_DELAYS = { hover: 500 };

/** @param {string} name Of a prompt or a permission, or an address for another app. */
async function toPrompt(name) {
  if (name === "passkey" || name === "print") return [name];
  if (name.includes(":")) return [{ external_app: { url: name } }];
  const query = /** @type {PermissionDescriptor} */ ({ name });
  const status = await navigator.permissions?.query(query).catch(() => null);
  return status?.state === "granted" ? [] : [{ permission: { name } }];
}

export const outcomeMethods = {
  /** @param {number} maxWaitMs */
  waitUntilQuiet: (maxWaitMs) => waitUntilQuiet(acted.on, maxWaitMs, false),
  /** Waits as `waitUntilQuiet` does, and says what else the action has started.
   * @param {number} maxWaitMs @param {boolean} onlyTextSent @param {number} actionAgeMs @param {boolean} isHover */
  async settle(maxWaitMs, onlyTextSent, actionAgeMs, isHover) {
    const actionBegan = performance.now() - actionAgeMs;
    noteTakenValue();
    await waitUntilQuiet(acted.on, maxWaitMs, onlyTextSent);
    const timerMs = timeToNextTimer(isHover ? HOVER_DELAYS : AWAITED_DELAYS);
    return { downloads: takeDownloadCount(actionBegan), timerMs };
  },
  /** Ends the action. @param {number} actionAgeMs @param {"link" | "form" | null} cameBy What led to this document. */
  async noticed(actionAgeMs, cameBy) {
    const actionBegan = performance.now() - actionAgeMs;
    // Monaco also looks at the real clipboard at each paste, and does as well without.
    const asked = endAction().filter((name) => !(acted.hasPasted && name === "clipboard-read"));
    acted.hasPasted = false;
    const { showing, passed } = takeMessages();
    const wasSubmitted = cameBy === "form" || wasSubmittedSince(actionBegan);
    const standing = cameBy || wasSubmitted ? standingErrors(wasSubmitted) : null;
    return {
      alerts: cameBy ? standing?.alerts : showing,
      passedMessages: passed,
      rejectedFields: takeRejectedFields(actionBegan),
      invalidFields: standing?.fields ?? [],
      lateChange: takeLateChange(),
      landing: takeLanding(),
      isOnCanvas: !!acted.on && (acted.on.localName === "canvas" || surfaceOf(acted.on)?.text() === null),
      hasChangedFormatting: takeFormattingChange(),
      prompts: (await Promise.all(asked.map(toPrompt))).flat(),
    };
  },
};
