// Saves flows on an old release of each app, and runs them and their Playwright exports on it and on newer ones.
// Each release starts from the flow as it was first saved. What the app has stored is the judge.
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { binary, withAgent } from "../sdk/support.js";
import { AppAgent } from "./agent.js";
import { doByHand } from "./flow-steps.js";
import { root, start, useNewHome } from "./scratch.js";
import { PASSWORD, USER, stopServers } from "./servers.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const specs = join(root, "specs");

/** Runs a flow to its end, and does by hand each step that it refuses. Returns those steps' errors. */
async function replay(agent, file, params, steps, tally) {
  const refusals = [];
  for (let more = {}; ;) {
    const started = performance.now();
    try {
      const args = { name: file, params, keep_healed: false, wait_ms: 600000, ...more };
      const { healed } = JSON.parse((await agent.call("run_flow", args))[0]);
      healed.forEach(({ step, was, now, changed }) =>
        console.log(`  Step ${step} healed: ${was} → ${now} (${changed})`),
      );
      tally.healed += healed.length;
      return { refusals, ms: performance.now() - started };
    } catch (failure) {
      const { code, message, hint } = JSON.parse(failure.message);
      if (code !== "flow_step_failed") throw failure;
      console.log(`  ${message.replaceAll("\n", " ")}`);
      const number = Number(/^step (\d+)/.exec(message)[1]);
      refusals.push(number);
      if (hint.startsWith("The step did nothing")) await doByHand(agent, steps[number - 1]);
      more = { from_step: number + 1 };
    }
  }
}

/** Signs in to a Django site for Playwright, as no reply shows a session's cookie. */
async function storageState({ origin }, path) {
  const cookiesOf = (reply) => reply.headers.getSetCookie().map((cookie) => cookie.split(";")[0].split("="));
  const url = `${origin}${path}login/`;
  const [[name, token]] = cookiesOf(await fetch(url));
  const body = new URLSearchParams({ username: USER, password: PASSWORD, csrfmiddlewaretoken: token });
  const reply = await fetch(url, { method: "POST", body, headers: { cookie: `${name}=${token}` }, redirect: "manual" });
  return { cookies: cookiesOf(reply).map(([name, value]) => ({ name, value, url: origin })), origins: [] };
}

/** How many steps of the export passed, and its time as Playwright reports it, without starting the browser. */
function runExport({ state = {} }, name, params) {
  const env = { ...process.env, PARAMS: JSON.stringify(params), STORAGE_STATE: JSON.stringify(state) };
  const args = ["test", `/${name}.spec`, "--reporter=json"];
  const { stdout } = spawnSync(here("../../node_modules/.bin/playwright"), args, { cwd: specs, env });
  const [{ steps = [], duration, error }] = JSON.parse(stdout).suites[0].specs[0].tests[0].results;
  if (error) console.log(`  Playwright: ${stripVTControlCharacters(error.message).replace(/\s+/g, " ").slice(0, 240)}`);
  return { passed: steps.filter((step) => !step.error).length, ms: duration, hasFailed: !!error };
}

/** Whether the app has stored what the job should have left. */
function holds(job, who) {
  try {
    return (job.judge(job.params), true);
  } catch (failure) {
    return (console.log(`  After ${who}, the app has stored something else: ${failure.message}`), false);
  }
}

async function tryJob(agent, app, name, makeJob, isOldest, tally) {
  const file = join(root, `${name}.json`);
  const withSite = (job) => ({ ...job, params: { site: app.origin, ...job.params } });
  if (isOldest) {
    const job = withSite(makeJob(app, 10));
    await agent.call("start_flow", {});
    for (const step of job.steps(job.params)) await doByHand(agent, step);
    await agent.call("save_flow", { name, params: job.params, path: file });
    job.judge(job.params);
    execFileSync(binary, ["flow", "export", file, "--output", join(specs, `${name}.spec.mjs`)]);
  }
  const count = JSON.parse(readFileSync(file, "utf8")).steps.length;
  const job = withSite(makeJob(app, 11));
  const { refusals, ms } = await replay(agent, file, job.params, job.steps(job.params), tally);
  const isRight = holds(job, "the flow");
  if (!isRight || (isOldest && refusals.length)) process.exitCode = 1;
  const other = withSite(makeJob(app, 12));
  const exported = runExport(app, name, other.params);
  const isExportRight = !exported.hasFailed && holds(other, "the export");
  const isTimed = isExportRight && !refusals.length;
  const counts = {
    flows: 1,
    steps: count,
    unaided: count - refusals.length,
    whole: isRight && !refusals.length,
    wrong: !isRight,
    exportSteps: exported.passed,
    exportWhole: isExportRight,
    ms: isTimed && Math.round(ms),
    exportMs: isTimed && exported.ms,
  };
  for (const [key, value] of Object.entries(counts)) tally[key] = (tally[key] ?? 0) + Number(value);
}

/** @param {string[]} names @param {{verbose?: boolean}} options */
export async function tryUpgrades(names, options) {
  mkdirSync(specs);
  symlinkSync(resolve(here("../../node_modules")), join(specs, "node_modules"));
  copyFileSync(here("playwright.config.js"), join(specs, "playwright.config.mjs"));
  const table = [];
  for (const appName of names) {
    const { releases, signInAt, jobs } = await import(`./flows/${appName}.js`);
    for (const release of releases) {
      const [app, tally] = [
        await start(appName, release),
        { release: release ?? `${appName}, as in the jobs`, healed: 0 },
      ];
      useNewHome();
      await withAgent(async (call) => {
        const agent = new AppAgent(call, app);
        if (signInAt) [app.state] = await Promise.all([storageState(app, signInAt), agent.signInTo(signInAt)]);
        for (const [name, makeJob] of Object.entries(jobs)) {
          console.log(`${tally.release}: ${name}`);
          agent.log.length = 0;
          const failure = await tryJob(agent, app, name, makeJob, release === releases[0], tally).catch(
            (error) => error,
          );
          if (failure || options.verbose) console.log(agent.log.join("\n"), failure ?? "");
          if (failure) process.exitCode = 1;
        }
      });
      stopServers();
      table.push(tally);
    }
  }
  console.table(table);
}
