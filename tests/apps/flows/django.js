import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { click, fill, open, step } from "../flow-steps.js";

const inRow = (text, role, name) => (page) =>
  page
    .all("row")
    .find((row) => row.text.includes(text))
    .the(role, name);
const search = (words) => fill(/^Search/, `"${words}"`, { submit: true });
const book = (app, name) =>
  app.rows(`select isbn, a.name, sample, (select count(*) from library_book_topics where book_id = b.id)
    from library_book b join library_author a on a.id = author_id where b.name = '${name}'`);

export const releases = ["Django-3.2.25", "Django-4.2.30", undefined];
export const signInAt = "/admin/";

export const jobs = {
  "add-topic": (app, n) => ({
    params: { topic: `Knots ${n}` },
    steps: ({ topic }) => [
      open(app, "/admin/"),
      step("click", inRow("Topics", "link", "Add")),
      fill("Name:", topic),
      click("button", "Save"),
    ],
    judge: ({ topic }) => assert.equal(app.rows(`select 1 from library_topic where name = '${topic}'`).length, 1),
  }),
  "add-book": (app, n) => {
    const file = join(app.folder, `sample${n}.txt`);
    writeFileSync(file, "Low water");
    return {
      params: {
        title: `Tides ${n}`,
        isbn: `97800000000${n}`,
        author: `Writer 1${n % 20 < 10 ? "0" : ""}${n % 20}`,
        file,
      },
      steps: ({ title, isbn, author }) => [
        open(app, "/admin/library/book/"),
        click("link", /^add book/i),
        fill("Name:", title),
        fill("ISBN:", isbn),
        step("select", (page) => page.all("combobox")[0], { value: author }),
        step("select", (page) => page.all("combobox")[1], { value: ["Maps", "Boats"] }),
        step("upload", (page) => page.the("button", /^Sample/), { files: [file] }),
        click("button", "Save"),
      ],
      judge: ({ title, isbn, author }) => assert.deepEqual(book(app, title), [[isbn, author, `sample${n}.txt`, 2]]),
    };
  },
  "add-book-and-author": (app, n) => ({
    params: { title: `Charts ${n}`, author: `Ines Marsh ${n}` },
    steps: ({ title, author }) => [
      open(app, "/admin/library/book/add/"),
      fill("Name:", title),
      fill("ISBN:", "9780000000002"),
      click("link", /^Add( another author)?$/i, -2),
      { ...fill("Name:", author, { submit: true }), inPopup: true },
      click("button", "Save and continue editing"),
    ],
    judge: ({ title, author }) => assert.deepEqual(book(app, title), [["9780000000002", author, "", 0]]),
  }),
  "change-isbn": (app, n) => ({
    params: { title: `Almanac ${n}`, isbn: `97811111111${n}` },
    steps: ({ title, isbn }) => [
      open(app, "/admin/library/book/"),
      search(title),
      click("link", title),
      fill("ISBN:", isbn),
      click("button", "Save"),
    ],
    judge: ({ title, isbn }) =>
      assert.deepEqual(app.rows(`select name from library_book where isbn = '${isbn}'`), [[title]]),
  }),
  "delete-book": (app, n) => {
    const names = () => app.rows("select name from library_book").flat();
    const before = names();
    return {
      params: { title: `Almanac ${n + 30}` },
      steps: ({ title }) => [
        open(app, "/admin/library/book/"),
        search("Almanac 4"),
        step("check", inRow(title, "checkbox")),
        step("select", (page) => page.the("combobox", /^Action/), { value: "Delete selected books" }),
        click("button", "Go"),
        click("button", /^Yes/),
      ],
      judge: ({ title }) =>
        assert.deepEqual(
          names(),
          before.filter((name) => name !== title),
        ),
    };
  },
};
