// Stands in for the Claude Messages API, on the control port. It answers what the test put in `world.script`.

import assert from "node:assert/strict";
import { dispatch, json, reply, world } from "./kit.js";

Object.assign(world, { script: [], asked: [] });

const KEYS = ["model", "max_tokens", "system", "messages", "output_config"];

function messages({ method, url, headers, body }) {
  world.asked.push({ method, path: url.pathname + url.search, headers, body, at: performance.now() });
  assert.deepEqual(Object.keys(body).sort(), [...KEYS, ...(body.max_tokens > 21333 ? ["stream"] : [])].sort());
  assert.equal(body.messages.at(-1).role, "user");
  const { status, type, headers: extra, text, stop_reason = "end_turn", stop_details = null } = world.script.shift();
  const failure = { type: "error", error: { type, message: "Scripted" }, request_id: "req_1" };
  if (status === 200) return events([{ type: "ping" }, failure]);
  if (status) return json(failure, status, extra);
  const content = [{ type: "thinking", thinking: "", signature: "c2ln" }, { type: "text", text }];
  const usage = { input_tokens: 1, output_tokens: 1 };
  const message = { id: "msg_1", type: "message", role: "assistant", model: body.model, usage };
  if (!body.stream) return json({ ...message, content, stop_reason, stop_details });
  const pieces = text.match(/.{1,40}/gs).map((piece) => ({ type: "text_delta", text: piece }));
  return events([
    { type: "message_start", message: { ...message, content: [], stop_reason: null } },
    ...[content[0], { type: "text", text: "" }].flatMap((content_block, index) => [
      { type: "content_block_start", index, content_block },
      ...(index ? pieces : []).map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason, stop_details }, usage },
    { type: "message_stop" },
  ]);
}

const events = (list) =>
  reply(200, "text/event-stream", list.map((data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`).join(""));

/** Has the official SDK ask the same of this stand-in, building the output format by its own helper. */
async function viaSdk({ url, body: { key, model, max_tokens, system, messages, schema } }) {
  const { default: Anthropic } = await import("@anthropic-ai/sdk");
  const { jsonSchemaOutputFormat } = await import("@anthropic-ai/sdk/helpers/json-schema");
  const client = new Anthropic({ apiKey: key, authToken: null, baseURL: url.origin });
  const output_config = { format: jsonSchemaOutputFormat(schema) };
  return json((await client.messages.parse({ model, max_tokens, system, messages, output_config })).parsed_output);
}

export const control = (request) => dispatch({ "POST /v1/messages": messages, "POST /sdk": viaSdk }, request);
