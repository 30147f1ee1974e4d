#!/usr/bin/env node
// Runs the binary from this platform's package, which npm has picked from the optional dependencies.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";

const name = `tabwright-${process.platform}-${process.arch}`;

function findBinary() {
  try {
    return createRequire(import.meta.url).resolve(`${name}/bin/tabwright`);
  } catch {
    console.error(
      `tabwright: the package ${name} is not installed. There are binaries for macOS and for Linux with glibc, ` +
        "on x64 and arm64. On those, install again without --omit=optional. Elsewhere, run `cargo install tabwright`.",
    );
    process.exit(1);
  }
}

const [binary, args] = [findBinary(), process.argv.slice(2)];
// From version 22.15 on, Node.js can make way for the binary, and need not stay in memory beside it.
process.execve?.(binary, [binary, ...args], process.env);

const child = spawn(binary, args, { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]))
  process.on(signal, () => child.kill(signal));
child.on("error", (error) => {
  console.error(`tabwright: cannot run ${binary}: ${error.message}`);
  process.exit(1);
});
child.on("exit", (status, signal) => {
  if (!signal) process.exit(status ?? 1);
  process.removeAllListeners(signal).kill(process.pid, signal);
});
