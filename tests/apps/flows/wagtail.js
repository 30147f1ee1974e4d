import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { click, fill, open, step } from "../flow-steps.js";

const article = (app, title) =>
  app.rows(`select live, published_on, body like '%leaves at dawn%' from home_article
    join wagtailcore_page on id = page_ptr_id where title = '${title}'`);

export const releases = ["wagtail-5.2.8", "wagtail-6.4.2", "wagtail-7.4.5"];
export const signInAt = "/admin/";

export const jobs = {
  "draft-article": (app, n) => ({
    params: { title: `Ferry ${n}`, day: `2031-03-${n}` },
    steps: ({ title, day }) => [
      open(app, "/admin/pages/add/home/article/3/"),
      fill(/^Title/, title),
      fill(/^Published on/, day),
      step("fill", (page) => page.the("region", "Body").the("textbox"), { value: "The ferry leaves at dawn." }),
      click("button", "Save draft"),
    ],
    judge: ({ title, day }) => assert.deepEqual(article(app, title), [[0, day, 1]]),
  }),
  "publish-article": (app, n) => ({
    params: { title: `Harbour ${n}`, slug: `port-${n}` },
    steps: ({ title, slug }) => [
      open(app, "/admin/pages/add/home/article/3/"),
      fill(/^Title/, title),
      fill(/^Published on/, "2031-04-05"),
      click("tab", "Promote"),
      fill(/^Slug/, slug),
      click(/button|clickable/, /^More actions|dropdown-toggle/),
      click("button", "Publish"),
    ],
    judge({ title, slug }) {
      assert.deepEqual(article(app, title), [[1, "2031-04-05", 0]]);
      assert.deepEqual(app.rows(`select title from wagtailcore_page where slug = '${slug}'`), [[title]]);
    },
  }),
  "add-redirect": (app, n) => ({
    params: { from: `/old-${n}`, to: `https://example.com/new-${n}` },
    steps: ({ from, to }) => [
      open(app, "/admin/"),
      click(/button|menuitem/, /^Settings/),
      click(/link|menuitem/, /^Redirects/),
      click("link", "Add redirect"),
      fill(/^Redirect from/, from),
      fill(/^Redirect to any URL/, to),
      click("button", /^(Create|Add redirect|Save)/),
    ],
    judge: ({ from, to }) =>
      assert.deepEqual(app.rows(`select redirect_link from wagtailredirects_redirect where old_path = '${from}'`), [
        [to],
      ]),
  }),
  "add-document": (app, n) => {
    const file = join(app.folder, `terms${n}.txt`);
    writeFileSync(file, `Terms ${n}`);
    return {
      params: { title: `Conditions ${n}`, file },
      steps: ({ title }) => [
        open(app, "/admin/documents/add/"),
        fill(/^Title/, title),
        step("upload", (page) => page.the("button", /^File/), { files: [file] }),
        click("button", /^(Upload|Save|Create)/),
      ],
      judge: ({ title }) =>
        assert.deepEqual(app.rows(`select file from wagtaildocs_document where title = '${title}'`), [
          [`documents/terms${n}.txt`],
        ]),
    };
  },
};
