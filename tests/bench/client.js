// A bare MCP client over stdio, so that the figures hold as little of a client's own time as can be.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export class Client {
  #waiting = new Map();
  #lastId = 0;

  /** @param {string} binary @param {string[]} args @param {object} env */
  constructor(binary, args, env) {
    this.process = spawn(binary, args, { env, stdio: ["pipe", "pipe", "inherit"] });
    createInterface(this.process.stdout).on("line", (line) => {
      const message = JSON.parse(line);
      this.#waiting.get(message.id)?.(message);
    });
  }

  async start() {
    const clientInfo = { name: "bench", version: "1" };
    await this.request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
    this.#send({ method: "notifications/initialized" });
    return this;
  }

  /** @param {object} message */
  #send(message) {
    this.process.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  /** @param {string} method @param {object} params */
  request(method, params) {
    const id = ++this.#lastId;
    this.#send({ id, method, params });
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  /** The reply's text, its size and the time that it took. @param {string} name @param {object} args */
  async call(name, args = {}) {
    const started = performance.now();
    const { result, error } = await this.request("tools/call", { name, arguments: args });
    const ms = performance.now() - started;
    const text = result?.content.map((block) => block.text).join("\n");
    if (error || result.isError) throw new Error(`${name}: ${text ?? error.message}`);
    return { text, ms, bytes: Buffer.byteLength(text) };
  }

  async close() {
    this.process.stdin.end();
    await once(this.process, "exit");
  }
}
