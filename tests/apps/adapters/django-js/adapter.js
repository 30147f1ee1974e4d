/** @typedef {import("../../../../plugin-sdk/js/tabwright").Context} Context */

/**
 * Django shows a form again if it refuses it, and otherwise goes on to the list.
 * @param {Context} c @param {string} model @param {URLSearchParams | FormData} body
 */
async function save(c, model, body) {
  body.append("csrfmiddlewaretoken", c.credential("cookie:csrftoken"));
  const reply = await c.request(`/admin/library/${model}/add/`, { body });
  if (reply.url.endsWith("/add/")) c.fail("site_error", "Django refused the form");
}

/** @type {import("../../../../plugin-sdk/js/tabwright").Adapter} */
export default {
  async "find-authors"({ name }, c) {
    const query = { app_label: "library", model_name: "book", field_name: "author", term: name };
    return c.expect((await c.request("/admin/autocomplete/", { query })).json().results, "array", "the authors");
  },
  "list-models": async () => [...document.querySelectorAll(".app-library th a")].map((a) => a.getAttribute("href")),
  "add-author": ({ name }, c) => save(c, "author", new URLSearchParams({ name })),
  "add-book"({ sample, ...fields }, c) {
    const body = new FormData();
    for (const [name, value] of Object.entries(fields)) body.append(name, value);
    body.append("sample", new File([sample], `${fields.isbn}.txt`));
    return save(c, "book", body);
  },
};
