// Starts an unpacked MCPB bundle as its manifest says, from `/` and with a bare environment, and takes a screenshot.
// Usage: try-bundle.js FOLDER
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "../bench/client.js";

const folder = process.argv[2];
const { command, args } = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8")).server.mcp_config;
const kept = Object.entries(process.env).filter(([name]) => name === "HOME" || name.startsWith("TABWRIGHT_"));
process.chdir("/");
const client = await new Client(command.replace("${__dirname}", folder), args, Object.fromEntries(kept)).start();
await client.call("screenshot", { path: "blank.png" }).finally(() => client.close());
assert(existsSync(join(process.env.HOME ?? "", "tabwright-files/blank.png")));
