// Runs the whole conformance suite against the binary that it is given, and prints each scenario's checks as JSON.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFile, readdir } from "node:fs/promises";
import { createServer, request } from "node:http";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const token = randomUUID();

// The suite cannot send a header of ours, so this adds two and changes nothing else.
const proxy = createServer((asked, answer) => {
  const headers = [...asked.rawHeaders, "Authorization", `Bearer ${token}`, "Tabwright-Client", "conformance"];
  const passed = request(address, { method: asked.method, headers }, (reply) => {
    answer.writeHead(reply.statusCode, reply.rawHeaders).flushHeaders();
    reply.pipe(answer);
  });
  answer.on("close", () => passed.destroy());
  asked.pipe(passed.on("error", () => answer.destroy()));
});
await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
const origin = `http://127.0.0.1:${proxy.address().port}`;

const server = spawn(process.argv[2], ["mcp", "--standalone", "--http", "0", "--allow-origin", origin], {
  env: { ...process.env, TABWRIGHT_HTTP_TOKEN: token },
  stdio: ["ignore", "pipe", "inherit"],
});
const [greeting] = await once(createInterface(server.stdout), "line");
const address = greeting.split(" ").at(-1);

try {
  const suite = new URL("../../node_modules/@modelcontextprotocol/conformance/dist/index.js", import.meta.url);
  const args = [fileURLToPath(suite), "server", "--url", `${origin}/mcp`, "--suite", "all", "--output-dir", "results"];
  await once(spawn(process.execPath, args, { stdio: ["ignore", "ignore", "inherit"] }), "exit");
  const results = {};
  for (const folder of await readdir("results")) {
    const [, scenario] = /^server-(.+)-\d{4}-\d\d-\d\dT/.exec(folder);
    results[scenario] = JSON.parse(await readFile(`results/${folder}/checks.json`, "utf8"));
  }
  console.log(JSON.stringify(results));
} finally {
  server.kill();
  await once(server, "exit");
  proxy.closeAllConnections();
}
