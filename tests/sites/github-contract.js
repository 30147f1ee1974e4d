// GitHub's published OpenAPI description.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Ajv from "ajv";

const file = createRequire(import.meta.url).resolve("@octokit/openapi/generated/api.github.com.json");
const spec = JSON.parse(readFileSync(file, "utf8"));
const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });

const resolve = (node) => (node?.$ref ? node.$ref.split("/").slice(1).reduce((at, key) => at[key], spec) : node);

/** A schema without references, and with OpenAPI's `nullable` said in JSON Schema's words. */
function inlined(node) {
  if (Array.isArray(node)) return node.map(inlined);
  if (!node || typeof node !== "object") return node;
  const { nullable, ...rest } = resolve(node);
  const schema = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, inlined(value)]));
  return nullable === true ? { anyOf: [{ type: "null" }, schema] } : schema;
}

const validators = new Map();

function validate(schema, data, what) {
  if (!validators.has(schema)) validators.set(schema, ajv.compile(inlined(schema)));
  const check = validators.get(schema);
  assert(check(data), `${what}: ${ajv.errorsText(check.errors)}`);
}

/** `given`, with something in each field that the schema requires and `given` lacks. */
function completed(node, given) {
  const schema = resolve(node);
  if (given === null || (given === undefined && schema.nullable)) return null;
  if (schema.allOf) return completed(schema.allOf[0], given);
  if (schema.type === "array") return (given ?? []).map((item) => completed(schema.items, item));
  if (!schema.properties) return given ?? schema.enum?.[0] ?? { string: "x", boolean: false, object: {} }[schema.type] ?? 1;
  const names = new Set([...(schema.required ?? []), ...Object.keys(given ?? {})]);
  return Object.fromEntries([...names].map((name) => [name, completed(schema.properties[name], given?.[name])]));
}

const operationOf = (template, method) => spec.paths[template][method.toLowerCase()];

export function checkRequest(template, { method, query, body }) {
  const operation = operationOf(template, method);
  for (const [name, value] of Object.entries(query)) {
    const schema = operation.parameters.map(resolve).find((parameter) => parameter.name === name)?.schema;
    assert(schema, `no query parameter ${name}`);
    validate(schema, schema.type === "integer" ? Number(value) : value, name);
  }
  const schema = operation.requestBody?.content["application/json"].schema;
  if (!schema) return;
  validate(schema, body, "request");
  for (const name of Object.keys(body)) assert(name in schema.properties, `no field ${name}`);
}

/** The reply that holds `data` and is valid for the operation. */
export function replyBody(template, method, status, data) {
  const { schema } = resolve(operationOf(template, method).responses[status]).content["application/json"];
  const body = completed(schema, data);
  validate(schema, body, "reply");
  return body;
}
