// Exports a plain table and a virtual grid at two sizes, checks every row, and prints the time and the daemon's memory.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { binary, serve } from "../sdk/support.js";
import { daemonMemory, daemonPid, useScratchHome } from "./support.js";

const cellsOf = (n) => [n, `Customer ${n % 977}`, "Lisbon", (n * 37) % 1000];

const PAGES = {
  table: (count) =>
    `<table style="table-layout: fixed; width: 600px">${Array.from({ length: count }, (_, n) => `<tr><td>${cellsOf(n).join("<td>")}`).join("")}</table>`,
  grid: (
    count,
  ) => `<div role=grid aria-rowcount=${count} id=grid style="height: 600px; overflow: auto; position: relative">
    <div id=rows style="height: ${count * 20}px"></div></div><script>(grid.onscroll = () => {
      const first = Math.floor(grid.scrollTop / 20), shown = Array.from({ length: Math.min(80, ${count} - first) }, (_, i) => first + i);
      rows.innerHTML = shown.map((n) => '<div role=row style="position: absolute; top: ' + n * 20 + 'px" aria-rowindex=' + (n + 1) + ">" +
        (${cellsOf})(n).map((cell) => "<span role=gridcell>" + cell + " </span>").join("") + "</div>").join("");
    })()</script>`,
};

const path = join(useScratchHome(), "rows.csv");
const origin = await serve(".", ({ pathname, search }) => PAGES[pathname.slice(1, -5)]?.(Number(search.slice(1))));
const run = async (...args) => (await promisify(execFile)(binary, args)).stdout;

console.log("| Page | Rows | Seconds | Growth of the daemon's peak memory, MB |");
for (const kind of Object.keys(PAGES)) {
  for (const count of [10000, 100000]) {
    try {
      await run("open-session");
      await run("navigate", `${origin}/${kind}.html?${count}`);
      const pid = daemonPid(binary);
      const [before, started] = [daemonMemory(pid, "VmRSS"), performance.now()];
      await run("extract-table", "--path", path);
      const [seconds, growth] = [(performance.now() - started) / 1000, daemonMemory(pid, "VmHWM") - before];
      assert.equal(readFileSync(path, "utf8"), Array.from({ length: count }, (_, n) => `${cellsOf(n)}\n`).join(""));
      console.log(`| ${kind} | ${count} | ${seconds.toFixed(1)} | ${growth.toFixed(1)} |`);
    } finally {
      await run("daemon", "stop");
    }
  }
}
