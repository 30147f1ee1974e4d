// Shared by the benchmarks.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Gives the binary a home that is removed at the end, and a Chrome that reaches only loopback. Returns a folder that
 * it may write to. */
export function useScratchHome() {
  const [home, work] = ["home", "work"].map((name) => mkdtempSync(join(tmpdir(), `tabwright-bench-${name}-`)));
  process.on("exit", () => [home, work].forEach((folder) => rmSync(folder, { recursive: true, force: true })));
  const resolver = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  writeFileSync(join(home, "config.toml"), `[browser]\nargs = ["${resolver}"]\n[files]\nroots = ["${work}"]\n`);
  Object.assign(process.env, { TABWRIGHT_HOME: home, TABWRIGHT_HEADLESS: "1", TABWRIGHT_KEY: "ab".repeat(32) });
  return work;
}

/** @param {string} binary @returns {number} */
export function daemonPid(binary) {
  return JSON.parse(execFileSync(binary, ["daemon", "status", "--json"]).toString()).pid;
}

/** In MB. @param {number} pid @param {"VmRSS" | "VmHWM"} field What it holds now, or the most that it has held. */
export function daemonMemory(pid, field) {
  return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}
