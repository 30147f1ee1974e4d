// Records a sign-in and a job in real apps, and renders each take with its edits as a video and as a guide.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { binary, withAgent } from "../sdk/support.js";
import { AppAgent } from "./agent.js";
import { start, useNewHome } from "./scratch.js";
import { PASSWORD, stopServers } from "./servers.js";

const TAKES = fileURLToPath(new URL("takes", import.meta.url));
const OUT = fileURLToPath(new URL("../../target/recordings", import.meta.url));
const named = process.argv.slice(3);

mkdirSync(OUT, { recursive: true });
for (const name of named.length ? named : ["wagtail", "jupyterlab"]) {
  const [app, kept] = [await start(name), join(OUT, name)];
  useNewHome(["--force-device-scale-factor=2"]);
  execFileSync(binary, ["secret", "set", "password", "--origin", app.origin], { input: PASSWORD });
  execFileSync(binary, ["daemon", "stop"]);
  await withAgent(async (call) => {
    const agent = new AppAgent(call, app);
    await agent.call("viewport", { width: 1280, height: 720, dpr: 2 });
    const take = (await import(`./takes/${name}.js`)).default;
    await take(agent, (label) => agent.call("add_marker", { label })).catch((error) => {
      console.log(agent.log.join("\n"));
      throw error;
    });
    const { recording_id } = JSON.parse((await agent.call("stop_recording", {}))[0]);
    rmSync(kept, { recursive: true, force: true });
    cpSync(join(process.env.TABWRIGHT_HOME, "recordings", recording_id), kept, { recursive: true });
  });
  stopServers();
  for (const ending of ["mp4", "html"]) {
    const edits = join(TAKES, `${name}.edits.json`);
    execFileSync(binary, ["render", kept, "--edits", edits, "-o", `${kept}.${ending}`], { stdio: "inherit" });
  }
}
