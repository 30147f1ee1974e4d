// A scripted agent. It knows a page only from the text of replies, and names elements only by their refs.
import assert from "node:assert/strict";

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const LINE = new RegExp(String.raw`^(?:( *)-|\+( +)) ?(\w+)(?: (${QUOTED}))?(?: \[([^\]]*)\])?(?:: (.*))?$`);

/** @typedef {string | RegExp} Pattern  A string must be the whole text. */
const fits = (text, pattern) => (pattern instanceof RegExp ? pattern.test(text) : (pattern ?? text) === text);

/** A line of a snapshot with the lines under it, or a whole reply. */
export class Line {
  children = [];

  constructor(fields) {
    Object.assign(this, { role: "", name: "", value: "", states: [] }, fields);
  }

  /** @param {string} reply A snapshot, or with `added` an action's reply, of which only new lines are taken. */
  static parse(reply, added = false) {
    const root = new Line({ source: reply, depth: -1 });
    let last = root;
    for (const source of reply.split("\n")) {
      const [, indent, plus, role, name = '""', attributes = "", value = ""] = LINE.exec(source) ?? [];
      if (!role || added !== !!plus) continue;
      const depth = (indent ?? plus).length;
      while (last.depth >= depth) last = last.parent;
      const states = attributes.split(", ");
      const ref = states.find((state) => state.startsWith("ref="))?.slice(4);
      const text = new RegExp(`^${QUOTED}$`).test(value) && value.includes("\\n") ? JSON.parse(value) : value;
      last = new Line({ source, depth, parent: last, role, name: JSON.parse(name), states, ref, value: text });
      last.parent.children.push(last);
    }
    return root;
  }

  /** Every line under this one, in order. */
  get lines() {
    return this.children.flatMap((child) => [child, ...child.lines]);
  }

  /** The words of this line and of those under it. */
  get text() {
    return [this, ...this.lines].flatMap(({ name, value }) => [name, value].filter(Boolean)).join(" ");
  }

  /** @param {Pattern} role @param {Pattern} [name] Or the value, of a line with no name. */
  all(role, name) {
    return this.lines.filter((line) => fits(line.role, role) && fits(line.name || line.value, name));
  }

  /** The first that fits. @param {Pattern} role @param {Pattern} [name] */
  the(role, name) {
    return this.all(role, name)[0] ?? assert.fail(`no ${role} ${name ?? ""} in\n${this.source}`);
  }

  has(state) {
    return this.states.includes(state);
  }
}

export class Agent {
  /** The calls and replies so far, to explain a failure. */
  log = [];

  /** @param {(name: string, args: object) => Promise<string[]>} call */
  constructor(call) {
    this.send = call;
  }

  /** A `Line` among the arguments stands for its ref. @returns {Promise<string[]>} */
  async call(tool, given) {
    assert(tool !== "evaluate" && !given.fn, "an agent here runs no script");
    const args = { ...given };
    for (const key of ["selector", "to"]) {
      if (given[key]) args[key] = given[key].ref ?? assert.fail(`no ref on ${given[key].source ?? given[key]}`);
    }
    this.log.push(`> ${tool} ${JSON.stringify(args)}`);
    const blocks = await this.send(tool, args);
    this.log.push(...blocks);
    return blocks;
  }

  async see(args = {}) {
    return Line.parse((await this.call("snapshot", args))[0]);
  }

  /** Returns the lines that the action added. */
  async act(tool, args) {
    return Line.parse((await this.call(tool, args))[0], true);
  }

  /** Looks until a line is there, for what a page puts off with a timer. @param {Pattern} role @param {Pattern} [name] */
  async await(role, name) {
    const [deadline, logged] = [Date.now() + 8000, this.log.length];
    for (;;) {
      this.log.length = logged;
      const view = await this.see();
      if (view.all(role, name).length || Date.now() > deadline) return view.the(role, name);
      await this.send("wait_for", { ms: 100 });
    }
  }

  click = (selector, more) => this.act("click", { selector, ...more });
  hover = (selector) => this.act("hover", { selector });
  fill = (selector, value, more) => this.act("fill", { selector, value: String(value), ...more });
  type = (selector, text, more) => this.act("type_text", { selector, text, ...more });
  select = (selector, ...value) => this.act("select", { selector, value });
  check = (selector, checked = true) => this.act("check", { selector, checked });
  drag = (selector, to, more) => this.act("drag", { selector, to, ...more });
  scroll = (selector, y) => this.act("scroll", { selector, y });
  press = (key) => this.act("press_key", { key });
}
