// Shared by the scripts here. Each takes the binary and the Rust documentation's folder as arguments.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, normalize } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

export const [binary, rustDocs] = process.argv.slice(2);

/** @type {Record<string, string>} */
const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

/** Serves a folder on loopback, and returns its address. `amend` may change a file, or make up a page where there is none.
 * @param {string} folder @param {(url: URL, file: Buffer | null) => Buffer | string | null} amend */
export async function serve(folder, amend = (_, file) => file) {
  const server = createServer(async (request, response) => {
    const url = new URL(request.url ?? "/", "http://localhost");
    const path = normalize(decodeURIComponent(url.pathname));
    const body = amend(url, await readFile(join(folder, path)).catch(() => null));
    response
      .writeHead(body ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "application/octet-stream" })
      .end(body);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** Runs `work` with a function that calls a tool and returns its text blocks.
 * @param {(call: (name: string, args: object) => Promise<string[]>) => Promise<void>} work */
export async function withAgent(work) {
  const client = new Client({ name: "tests", version: "1" });
  await client.connect(new StdioClientTransport({ command: binary, args: ["mcp", "--standalone"], env: process.env }));
  try {
    await work(async (name, args) => {
      const result = await client.callTool({ name, arguments: args });
      const blocks = result.content.map((block) => block.text);
      assert(!result.isError, blocks[0]);
      return blocks;
    });
  } finally {
    await client.close();
  }
}
