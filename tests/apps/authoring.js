// Does what an adapter's author does: with a copy of the binary, in a folder outside the checkout.
import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, existsSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { binary } from "../sdk/support.js";
import { root } from "./scratch.js";

const installed = join(root, "tabwright");

/**
 * Starts a project, puts the files of `adapters/NAME` into it, and installs it for the agent's app.
 * Returns a function that calls one of its operations.
 * @param {import("./agent.js").AppAgent} agent @param {string} name
 */
export function installAdapter(agent, name) {
  if (!existsSync(installed)) copyFileSync(binary, installed);
  const [cwd, { origin }] = [mkdtempSync(join(root, "author-")), agent.app];
  const env = { ...process.env, CARGO_TARGET_DIR: join(root, "guests") };
  const adapter = (/** @type {string[]} */ ...args) =>
    execFileSync(installed, ["adapter", ...args], { cwd, env, stdio: "pipe" });
  adapter("new", name, "--origin", origin, ...(name.endsWith("wasm") ? ["--wasm"] : []));
  cpSync(fileURLToPath(new URL(`adapters/${name}`, import.meta.url)), join(cwd, name), { recursive: true });
  adapter("build", name);
  adapter("install", name, "--origin", origin, "--yes");
  return async (/** @type {string} */ operation, params = {}) => {
    const [text] = await agent.call("call_site_api", { origin, name: operation, params });
    return text;
  };
}

/** One job for each kind of adapter. @param {string} title @param {(kind: string) => Function} job */
export const forEachKind = (title, job) =>
  Object.fromEntries(
    [
      ["js", "JavaScript"],
      ["wasm", "WASM"],
    ].map(([kind, label]) => [`${title}, by a ${label} adapter`, job(kind)]),
  );
