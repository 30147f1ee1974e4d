// Roles and names on a page of hard cases, and in the Rust documentation.
import { fileURLToPath } from "node:url";
import { withOracle } from "./oracle.js";
import { rustDocs, serve } from "./support.js";

const [own, docs] = [await serve(fileURLToPath(new URL(".", import.meta.url))), await serve(rustDocs)];
const DOCS = [
  "std/index.html",
  "std/cell/struct.Cell.html",
  "book/ch08-01-vectors.html",
  "reference/items/traits.html",
  "rust-by-example/hello.html",
];

await withOracle(async (call, oracle) => {
  const compare = (url) => call("navigate", { url }).then(() => oracle.compare());
  await compare(`${own}/names.html`);
  oracle.report("Hard cases", 1);
  for (const page of DOCS) await compare(`${docs}/${page}`);
  oracle.report("Rust documentation", 0.99);
});
