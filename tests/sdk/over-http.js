// The official client against `tabwright mcp --http`. Takes the server's origin and token.
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [origin, token] = process.argv.slice(2);
const requestInit = { headers: { authorization: `Bearer ${token}` } };
const transport = new StreamableHTTPClientTransport(new URL("/mcp", origin), { requestInit });
const client = new Client({ name: "tests", version: "1" }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: {} }));
await client.connect(transport);

const reports = [];
const calls = [{ name: "list_profiles" }, { name: "list_sessions" }];
await client.callTool({ name: "batch", arguments: { calls } }, undefined, { onprogress: (report) => reports.push(report) });
assert.equal(reports.length, 2);

const ran = await client.callTool({ name: "use_secret", arguments: { name: "npm", command: ["cat"] } });
console.log(ran.content[0].text);
await transport.terminateSession();
await client.close();
