// Reads each page of scrapinghub's article-extraction-benchmark with `main`, and writes the results into its checkout,
// where its own `evaluate.py` scores them. Usage: articles.js BINARY CHECKOUT
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { serve, withAgent } from "../sdk/support.js";
import { useScratchHome } from "./support.js";

/** The pages were saved without their scripts' servers, so they load nothing and run nothing. */
const OFFLINE = `<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'">`;

const checkout = process.argv[3];
const path = join(useScratchHome(), "article.txt");
const origin = await serve(join(checkout, "html"), ({ pathname }) => {
  if (!pathname.endsWith(".html")) return null;
  const html = gunzipSync(readFileSync(join(checkout, "html", `${pathname}.gz`))).toString();
  return `<!doctype html>${OFFLINE}${html.replace(/<meta[^>]*http-equiv=.?refresh[^>]*>/gi, "")}`;
});
const results = {};
await withAgent(async (call) => {
  for (const id of Object.keys(JSON.parse(readFileSync(join(checkout, "ground-truth.json"), "utf8")))) {
    await call("navigate", { url: `${origin}/${id}.html` });
    await call("get_content", { main: true, path });
    results[id] = { articleBody: readFileSync(path, "utf8") };
  }
});
writeFileSync(join(checkout, "output", "tabwright.json"), JSON.stringify(results));
