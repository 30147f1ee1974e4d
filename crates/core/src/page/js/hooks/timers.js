// Follows the timers that input sets, which is how a debounce is told from a page that is done.
import { replace } from "./replace.js";

/** @type {[RegExp, string][]} */
const CAUSES = [
  [/^(key|(before)?input|change|paste|cut|text(update|Input))/, "typing"],
  [/^((pointer|mouse)(down|up)|(dbl|aux)?click|contextmenu|submit|touch|drop|dragend)/, "press"],
  [/^(pointer|mouse)(over|enter|move)/, "hover"],
];
/** A framework may put off its answer to input until a message that it sends itself. */
const DEFERRAL_MS = 150;
/** A timer that sets itself again is a loop, and would be waited for without end. */
const MAX_GENERATIONS = 3;

/** @param {Event | undefined} event */
const causeOf = (event) => CAUSES.find(([types]) => event && types.test(event.type))?.[1];

/** @param {() => boolean} isOn */
export function followTimers(isOn) {
  /** @type {Map<number, {due: number, delay: number, cause: string}>} */
  const pending = new Map();
  /** @type {{cause: string, generation: number} | null} */
  let running = null;
  /** @type {Event | undefined} */
  let lastInput;

  function origin() {
    if (running) return running;
    const { event } = window;
    const isDeferred =
      event?.target instanceof MessagePort && performance.now() - (lastInput?.timeStamp ?? -Infinity) < DEFERRAL_MS;
    const cause = causeOf(isDeferred ? lastInput : event);
    return cause ? { cause, generation: 0 } : null;
  }

  /** @type {Parameters<typeof replace>[2]} */
  function set(call, args) {
    const [callback, wait, ...rest] = args;
    const from = isOn() && typeof callback === "function" && origin();
    if (!from || from.generation >= MAX_GENERATIONS) return call(...args);
    /** @this {unknown} @param {unknown[]} given */
    function run(...given) {
      running = pending.delete(id) && from ? { ...from, generation: from.generation + 1 } : null;
      try {
        return callback.apply(this, given);
      } finally {
        running = null;
      }
    }
    const id = call(run, wait, ...rest);
    const delay = Number(wait) || 0;
    pending.set(id, { due: performance.now() + delay, delay, cause: from.cause });
    return id;
  }

  /** @type {Parameters<typeof replace>[2]} */
  const clear = (call, args) => (pending.delete(args[0]), call(...args));
  const undo = [
    ...["setTimeout", "setInterval"].map((name) => replace(window, name, set)),
    ...["clearTimeout", "clearInterval"].map((name) => replace(window, name, clear)),
  ];
  const note = (/** @type {Event} */ event) => (lastInput = event);
  // An editor that draws the text itself cancels the edit, so no `input` follows.
  for (const type of ["beforeinput", "input", "paste", "keydown", "click"]) {
    addEventListener(type, note, true);
    undo.push(() => removeEventListener(type, note, true));
  }
  return {
    undo,
    /** One that is long overdue was cleared behind our back. */
    list: () =>
      [...pending.values()]
        .map(({ due, delay, cause }) => ({ dueIn: due - performance.now(), delay, cause }))
        .filter(({ dueIn, delay }) => delay > 0 && dueIn > -100),
  };
}
