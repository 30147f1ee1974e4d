import assert from "node:assert/strict";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { click, open, step } from "../flow-steps.js";
import { PASSWORD } from "../servers.js";

/** Each run has a workspace of its own, so that it starts at the launcher. */
const start = (app, { workspace }) => [
  open(app, `/lab/workspaces/${workspace}?token=${PASSWORD}`),
  step("wait_for", null, { text: "Markdown File", timeout_ms: 60000 }),
];
const given = (workspace) => ({ workspace, token: PASSWORD });
const stored = (app, name) => readFileSync(join(app.folder, "work", name), "utf8");
const CARD = /button|clickable/;

export const releases = ["jupyterlab-3.6.8", undefined];

export const jobs = {
  "upload-file": (app, n) => {
    const file = join(app.folder, `tides${n}.txt`);
    writeFileSync(file, "High water");
    return {
      params: { ...given(`upload${n}`), file, name: `tides${n}.txt` },
      steps: (params) => [
        ...start(app, params),
        step("upload", (page) => page.the("button", /^Upload Files/), { files: [file] }),
        step("wait_for", null, { text: params.name }),
      ],
      judge: () => assert.equal(stored(app, `tides${n}.txt`), "High water"),
    };
  },
  "make-folder": (app, n) => ({
    params: { ...given(`folder${n}`), folder: `charts${n}` },
    steps: (params) => [
      ...start(app, params),
      click("button", /^New Folder/),
      step("fill", (page) => page.all("textbox").find((it) => /^Untitled/.test(it.value)), {
        value: params.folder,
        submit: true,
      }),
    ],
    judge: ({ folder }) => assert(statSync(join(app.folder, "work", folder)).isDirectory()),
  }),
  "write-note": (app, n) => ({
    params: { ...given(`note${n}`), words: `The ferry leaves at ${n}`, name: `note-${n}.md` },
    steps: (params) => [
      ...start(app, params),
      click(CARD, /Markdown File/i),
      step("type_text", null, { text: params.words }),
      step("press_key", null, { key: "Control+s" }),
      step("fill", (page) => page.all("textbox").find((it) => /^untitled/.test(it.value)), { value: params.name }),
      click("button", /^Rename/),
    ],
    judge: ({ words, name }) => assert.equal(stored(app, name), words),
  }),
};
