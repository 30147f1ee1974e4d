/** @param {string} name */
const address = (name) => `/api/contents/${encodeURIComponent(name)}`;

/** @type {import("../../../../plugin-sdk/js/tabwright").Adapter} */
export default {
  async "read-file"({ name }, c) {
    const file = (await c.request(address(name), { query: { format: "text" } })).json();
    return c.expect(file.content, "string", "the file's text");
  },
  async "write-file"({ name, content }, c) {
    const headers = { "X-XSRFToken": c.credential("cookie:_xsrf") };
    await c.request(address(name), { method: "PUT", headers, json: { type: "file", format: "text", content } });
  },
};
