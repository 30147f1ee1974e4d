/** @type {import("./tabwright").Adapter} */
export default {
  title: async () => document.title,

  // search: async ({ query }, { request }) => (await request("/api/search", { query: { q: query } })).json(),
};
