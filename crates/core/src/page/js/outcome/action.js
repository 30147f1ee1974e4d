// Marks the time in which an action of ours is under way in this document.
import { noteFormatting } from "./formatting.js";
import { lowerHooks, raiseHooks } from "./hooks.js";
import { watchFloatingMessages } from "./passing-messages.js";

/** It may be called again and again during one action. */
export function beginAction() {
  watchFloatingMessages(false);
  noteFormatting();
  raiseHooks();
}

/** Returns the prompts that the page has asked for. */
export function endAction() {
  watchFloatingMessages(true);
  return lowerHooks();
}
