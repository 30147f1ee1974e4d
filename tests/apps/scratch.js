// A temporary folder for the apps and the homes of one run. It goes, with their processes, when the run ends.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { SERVERS, stopServers } from "./servers.js";

export const root = mkdtempSync(join(tmpdir(), "tabwright-apps-"));
process.on("exit", () => (stopServers(), rmSync(root, { recursive: true, force: true, maxRetries: 10 })));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** @param {string} name @param {string} [release] An older one than usual. */
export async function start(name, release) {
  const folder = join(root, release ?? name);
  mkdirSync(folder);
  return { folder, ...(await SERVERS[name](folder, release)) };
}

/** A new home for each job, so that each begins signed out. Its Chrome can reach only loopback.
 * @param {string[]} [chromeArgs] */
export function useNewHome(chromeArgs = []) {
  const home = mkdtempSync(join(root, "home-"));
  const resolver = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  writeFileSync(
    join(home, "config.toml"),
    `[browser]\nargs = ${JSON.stringify([resolver, ...chromeArgs])}\n[files]\nroots = ["${resolve(root)}"]\n`,
  );
  Object.assign(process.env, { TABWRIGHT_HOME: home, TABWRIGHT_HEADLESS: "1", TABWRIGHT_KEY: "ab".repeat(32) });
}
