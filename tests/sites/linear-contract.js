// Linear's GraphQL schema. Its SDK ships no SDL, but its type declarations are generated from the schema, one for one.

import { readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { buildSchema } from "graphql";

const dist = dirname(createRequire(import.meta.url).resolve("@linear/sdk"));
const file = readdirSync(dist).find((name) => /^index-.*\.d\.mts$/.test(name));
const source = readFileSync(join(dist, file), "utf8").replace(/\/\*\*[^]*?\*\//g, "");

const declared = (pattern) => new Map([...source.matchAll(pattern)].map(([, name, body]) => [name, body]));
const records = declared(/^type ([\w$]+) = (?:[\w$]+ & )*\{\n([^}]*)\n\};/gm);
const enums = declared(/^declare enum ([\w$]+) \{\n([^}]*)\n\}/gm);
const definitions = new Map(["String", "Int", "Float", "Boolean", "ID"].map((name) => [name, ""]));
const pending = ["Query", "Mutation"];
const plain = (name) => name.split("$")[0];

function typeOf(text) {
  const [, wrapper, inner] = text.match(/^(\w+)<(.*)>$/) ?? [];
  if (wrapper) return wrapper === "Array" ? `[${typeOf(inner)}]!` : typeOf(inner).replace(/!$/, "");
  const name = text.match(/^Scalars\["(\w+)"\]/)?.[1] ?? text;
  pending.push(name);
  return `${plain(name)}!`;
}

function fieldsOf(name) {
  return [...records.get(name).matchAll(/^\s*(\w+)(\??): (.*);$/gm)].flatMap(([, field, optional, text]) => {
    if (field === "__typename") return [];
    const args = `${plain(name)}${field[0].toUpperCase()}${field.slice(1)}Args`;
    const type = optional ? typeOf(text).replace(/!$/, "") : typeOf(text);
    return [`${field}${records.has(args) ? `(${fieldsOf(args).join(", ")})` : ""}: ${type}`];
  });
}

function define(name) {
  if (enums.has(name)) return `enum ${plain(name)} { ${enums.get(name).match(/(?<== ")\w+/g).join(" ")} }`;
  // Unions and interfaces become scalars too; no adapter selects one.
  if (!records.has(name) || name === "Node") return `scalar ${plain(name)}`;
  return `${records.get(name).includes("__typename") ? "type" : "input"} ${plain(name)} { ${fieldsOf(name).join("\n")} }`;
}

for (const name of pending) if (!definitions.has(name)) definitions.set(name, define(name));

export const schema = buildSchema([...definitions.values()].join("\n"), { assumeValid: true });
