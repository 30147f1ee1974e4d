import assert from "node:assert/strict";
import { says } from "../agent.js";
import { forEachKind, installAdapter } from "../authoring.js";

export default {
  async "Add a book with a new author, topics and a file, and correct its ISBN"(agent, app, round) {
    const form = await agent.signInTo("/admin/library/book/add/");
    await agent.fill(form.the("textbox", "Name:"), `Tides ${round}`);
    await agent.fill(form.the("textbox", "ISBN:"), "123");
    const opened = await agent.click(form.the("link", /Add another author/));
    const popup = await agent.see({ target_id: /Opened tab (\w+)/.exec(opened.source)[1] });
    await agent.fill(popup.the("textbox", "Name:"), `Ines Marsh ${round}`, { submit: true });
    await agent.select(form.all("combobox")[1], "Maps", "Boats");

    const refused = says(await agent.follow(form.the("button", "Save")), /Invalid: textbox "ISBN:".*13 digits/);
    await agent.fill(refused.the("textbox", "ISBN:"), "9780000000002");
    await agent.upload(refused.the("button", /^Sample/), `sample${round}.txt`, "Low water");
    says(await agent.click(refused.the("button", "Save")), /was added successfully/);

    const joined = `select a.name, isbn, sample, (select count(*) from library_book_topics where book_id = b.id)
      from library_book b join library_author a on a.id = author_id where b.name = 'Tides ${round}'`;
    assert.deepEqual(app.rows(joined), [[`Ines Marsh ${round}`, "9780000000002", `sample${round}.txt`, 2]]);
    assert.equal(agent.stored("media", `sample${round}.txt`), "Low water");
  },

  async "Give a book another author, then delete two with an action"(agent, app, round) {
    const list = await agent.signInTo("/admin/library/book/");
    const found = await agent.turn("fill", {
      selector: list.the("textbox", "Search"),
      value: `"Almanac ${round}"`,
      submit: true,
    });
    const book = await agent.follow(found.the("link", `Almanac ${round}0`));
    await agent.select(book.the("combobox"), "Writer 117");
    const saved = says(await agent.follow(book.the("button", "Save")), /was changed successfully/);
    for (const last of [1, 2]) await agent.check(saved.the("checkbox", new RegExp(`Almanac ${round}${last}`)));
    await agent.select(saved.the("combobox", /^Action/), "Delete selected books");
    const question = await agent.follow(saved.the("button", "Go"));
    says(await agent.click(question.the("button", /Yes/)), /deleted 2 books/);

    const left = `select b.name, a.name from library_book b join library_author a on a.id = author_id
      where b.name between 'Almanac ${round}0' and 'Almanac ${round}2'`;
    assert.deepEqual(app.rows(left), [[`Almanac ${round}0`, "Writer 117"]]);
  },

  async "Export the list of books from all its pages"(agent, app) {
    await agent.signInTo("/admin/library/book/");
    const csv = await agent.exportTable({ selector: { ref: "#result_list" }, next: ".paginator .this-page + a" });
    const books = app.rows(
      "select b.name, isbn, a.name from library_book b join library_author a on a.id = author_id order by 1",
    );
    assert.equal(csv, `[ ],Name,ISBN,Author\n${books.map((book) => `[ ],${book}\n`).join("")}`);
  },

  ...forEachKind("Add an author and a book with a file", (kind) => async (agent, app, round) => {
    const call = installAdapter(agent, `django-${kind}`);
    await agent.signInTo("/admin/");
    assert.match(await call("list-models"), /\/admin\/library\/book\//);
    const [name, isbn] = [`Zoë & "Odalys" ${kind}${round}`, `${kind.length}`.padEnd(13, `${round % 10}`)];
    await call("add-author", { name });
    const [{ id: author }] = JSON.parse(await call("find-authors", { name: `${kind}${round}` }));
    await assert.rejects(call("add-book", { name: "Wrong", isbn: "1", author, sample: "-" }), /refused the form/);
    await call("add-book", { name: "Waves", isbn, author, sample: "Grüße\r\n--" });

    const query = `select a.name, sample from library_book b join library_author a on a.id = author_id where a.id = ${author}`;
    const [[stored, sample], ...others] = app.rows(query);
    assert.deepEqual([stored, agent.stored("media", sample), others], [name, "Grüße\r\n--", []]);
    assert.doesNotMatch((await agent.call("get_site_knowledge", { origin: app.origin, max_chars: 0 }))[0], /Odalys/i);
  }),
};
