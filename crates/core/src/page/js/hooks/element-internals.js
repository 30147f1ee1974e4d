// A custom element may keep its role and states in its `ElementInternals`, which only it can read.

const PROPERTIES = [
  "role",
  "ariaLabel",
  "ariaChecked",
  "ariaDisabled",
  "ariaExpanded",
  "ariaSelected",
  "ariaPressed",
].concat(["ariaCurrent", "ariaInvalid", "ariaLevel", "ariaReadOnly", "ariaRequired", "ariaValueNow", "ariaValueText"]);

/** Answers an event of this type on an element with its internals, by their attributes' names. @param {string} type */
export function shareInternals(type) {
  const [listen, send, Answer, stringify] = [addEventListener, dispatchEvent.bind(window), CustomEvent, JSON.stringify];
  const { prototype } = HTMLElement;
  prototype.attachInternals = new Proxy(prototype.attachInternals, {
    apply(attach, el, args) {
      const internals = Reflect.apply(attach, el, args);
      listen.call(el, type, () => {
        const pairs = PROPERTIES.map((name) => [name.replace(/^aria/, "aria-").toLowerCase(), internals[name]]);
        send(new Answer(`${type}answer`, { detail: stringify(pairs.filter(([, value]) => value !== null)) }));
      });
      return internals;
    },
  });
}
