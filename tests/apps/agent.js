// The scripted agent of the real apps. It counts what a job costs, and neither pauses nor polls.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Agent, Line } from "../sdk/agent.js";
import { PASSWORD, USER } from "./servers.js";

export class AppAgent extends Agent {
  calls = 0;
  bytes = 0;

  /** @param {(name: string, args: object) => Promise<string[]>} call @param {{origin: string, folder: string}} app */
  constructor(call, app) {
    super(async (tool, args) => {
      assert(!args.ms, "an agent here takes no fixed pause");
      this.calls++;
      const blocks = await call(tool, args);
      this.bytes += Buffer.byteLength(blocks.join(""));
      return blocks;
    });
    this.app = app;
  }

  /** For a step that leads to another page: returns that page. */
  async turn(tool, args) {
    return Line.parse((await this.call(tool, { ...args, observe: "snapshot" }))[0]);
  }

  open = (path) => this.turn("navigate", { url: this.app.origin + path });
  follow = (selector) => this.turn("click", { selector });

  /** For what an app takes longer over than an action waits. Returns the lines that came meanwhile. */
  waitFor = (text) => this.act("wait_for", { text, timeout_ms: 60000 });

  /** As `waitFor`, for an app that is starting: returns its page. */
  startedAt = (text) => this.turn("wait_for", { text, timeout_ms: 60000 });

  /** Only the lines that mention `query`. */
  lookFor = (query) => this.see({ query });

  upload(selector, name, content) {
    const path = join(this.app.folder, name);
    writeFileSync(path, content);
    return this.act("upload", { selector, files: [path] });
  }

  /** Returns the CSV file's text. */
  async exportTable(args) {
    let reply = JSON.parse(
      (await this.call("extract_table", { ...args, path: join(this.app.folder, "table.csv") }))[0],
    );
    while (reply.job) reply = JSON.parse((await this.call("extract_table", { job: reply.job }))[0]);
    assert(reply.complete, reply.stopped);
    return this.stored("table.csv");
  }

  /** Opens a page that is behind a sign-in form, and returns it. */
  async signInTo(path) {
    const form = await this.open(path);
    await this.fill(form.the("textbox", /^Username/), USER);
    return this.turn("fill", { selector: form.the("textbox", /^Password/), value: PASSWORD, submit: true });
  }

  /** A file that the app has written. */
  stored = (...path) => readFileSync(join(this.app.folder, ...path), "utf8");

  /** A shell says nothing when a command is done, so the judge waits for its file. */
  async storedByShell(...path) {
    const isWritten = () => existsSync(join(this.app.folder, ...path)) && this.stored(...path);
    for (const deadline = Date.now() + 30000; !isWritten() && Date.now() < deadline;) await pause(100);
    return this.stored(...path);
  }
}

/** Asserts that a reply says something. @param {Line} reply @param {RegExp} pattern */
export function says(reply, pattern) {
  assert.match(reply.source, pattern);
  return reply;
}

/** A PNG of 1 by 1 pixel. Bytes after its end make each file differ. @param {string} tail */
export const picture = (tail) =>
  Buffer.concat([
    Buffer.from(
      "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC",
      "base64",
    ),
    Buffer.from(tail),
  ]);
