// Does whole jobs in real apps, by snapshots, refs and replies alone, and judges by what each app has stored.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { withAgent } from "../sdk/support.js";
import { AppAgent } from "./agent.js";
import { PASSWORD, SERVERS, USER, stopServers } from "./servers.js";

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string", default: "1" }, verbose: { type: "boolean" }, serve: { type: "boolean" } },
});
const names = positionals.length > 1 ? positionals.slice(1) : Object.keys(SERVERS);
const unknown = names.find((name) => !(name in SERVERS));
if (unknown) throw new Error(`There is no app ${unknown}. The apps are ${Object.keys(SERVERS).join(", ")}.`);

const root = mkdtempSync(join(tmpdir(), "tabwright-apps-"));
process.on("exit", () => (stopServers(), rmSync(root, { recursive: true, force: true, maxRetries: 10 })));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** @param {string} name */
async function start(name) {
  const folder = join(root, name);
  mkdirSync(folder);
  return { folder, ...(await SERVERS[name](folder)) };
}

/** A new home for each job, so that each begins signed out. Its Chrome can reach only loopback. */
function useNewHome() {
  const home = mkdtempSync(join(root, "home-"));
  const resolver = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  writeFileSync(
    join(home, "config.toml"),
    `[browser]\nargs = ["${resolver}"]\n[files]\nroots = ["${resolve(root)}"]\n`,
  );
  Object.assign(process.env, { TABWRIGHT_HOME: home, TABWRIGHT_HEADLESS: "1", TABWRIGHT_KEY: "ab".repeat(32) });
}

/** @param {string} name @param {object} app @param {number} round */
async function doJobs(name, app, round) {
  for (const [title, job] of Object.entries((await import(`./jobs/${name}.js`)).default)) {
    useNewHome();
    await withAgent(async (call) => {
      const [agent, started] = [new AppAgent(call, app), Date.now()];
      const failure = await job(agent, app, round).catch((error) => error);
      if (failure || options.verbose) console.log(agent.log.join("\n"), failure ?? "");
      if (failure) process.exitCode = 1;
      const seconds = ((Date.now() - started) / 1000).toFixed(1);
      console.log(
        `| ${name} | ${title} | ${agent.calls} | ${agent.bytes} | ${seconds} | ${failure ? "FAILED" : "done"} |`,
      );
    });
  }
}

if (options.serve) {
  for (const name of names) console.log(name, (await start(name)).origin);
  console.log(`Sign in as ${USER} with ${PASSWORD}. Ctrl-C stops them.`);
  setInterval(() => {}, 60000);
} else {
  console.log("| App | Job | Calls | Bytes | Seconds | Result |");
  for (const name of names) {
    const app = await start(name);
    for (let round = 1; round <= Number(options.rounds); round++) await doJobs(name, app, round);
    stopServers();
  }
}
