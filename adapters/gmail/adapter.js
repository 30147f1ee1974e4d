// The login cookie can only read. Whatever changes the mailbox uses the official API and an OAuth token.

/** @typedef {import("../../plugin-sdk/js/tabwright").Context} Context */
/** @typedef {import("../../plugin-sdk/js/tabwright").RequestOptions} RequestOptions */

const API = "https://gmail.googleapis.com";
// Gmail does not say whether a list goes on. A page shorter than its smallest page size is the last.
const SMALLEST_PAGE = 10;

/** @param {number} [account] */
const base = (account) => `/mail/u/${account ?? location.pathname.match(/^\/mail\/u\/(\d+)/)?.[1] ?? 0}`;

/** @param {Context} c @param {string} id */
function checked(c, id) {
  return /^[\da-f]+$/i.test(id)
    ? id
    : c.fail("invalid_arguments", `${JSON.stringify(id)} is not a hexadecimal Gmail id`);
}

/** @param {ParentNode} root @param {string} selector */
const textAt = (root, selector) => root.querySelector(selector)?.textContent?.trim();

/** Gmail keeps earlier views in the page, hidden. @param {string} selector */
const shown = (selector) => [...document.querySelectorAll(selector)].filter((element) => element.checkVisibility());

/** An element's text with its line breaks, which `innerText` gives only for what is on screen. @param {Element} element */
function linesOf(element) {
  const copy = /** @type {Element} */ (new Document().importNode(element, true));
  for (const junk of copy.querySelectorAll("style, script")) junk.remove();
  for (const block of copy.querySelectorAll("br, p, div, tr, li, h1, h2, h3")) block.after("\n");
  const lines = (copy.textContent ?? "").split("\n").map((line) => line.trim());
  return lines
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/** @param {Context} c @param {string} path @param {RequestOptions} [options] */
async function api(c, path, options) {
  const reply = await c.request(`${API}/gmail/v1/users/me${path}`, {
    ...options,
    headers: { Authorization: `Bearer ${c.credential("gmail_token", API)}` },
    check({ status, data }) {
      if (status === 401) {
        const hint = `Store a fresh OAuth access token with: tabwright secret set gmail_token --origin ${API}`;
        c.fail("login_required", "Gmail refused the stored token; access tokens expire", hint);
      }
      if (status === 403 && /limitExceeded/i.test(data?.error?.errors?.[0]?.reason)) {
        c.fail("rate_limited", `Gmail: ${data.error.message}`);
      }
    },
  });
  return reply.json();
}

/** @param {string} text */
const base64 = (text) => btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));

/** Header text as RFC 2047 words, short enough for a line, unless it is safe as it is. @param {string} text */
function encodedWords(text) {
  if (/^[ -~]{0,900}$/.test(text) && !text.includes("=?")) return text;
  return (text.match(/.{1,10}/gsu) ?? []).map((part) => `=?UTF-8?B?${base64(part)}?=`).join("\r\n ");
}

/** @param {Context} c @param {string | undefined} list */
function addresses(c, list) {
  if (list == null) return undefined;
  const each = list.match(/(?:"[^"]*"|[^,])+/g) ?? [""];
  const parsed = each.map((entry) => {
    const [, name = "", address = entry.trim()] = entry.trim().match(/^"?(.*?)"?\s*<([^<>]*)>$/) ?? [];
    if (!/^[!-~]+@[!-~]+$/.test(address))
      c.fail("invalid_arguments", `${JSON.stringify(entry)} is not an email address`);
    const words = encodedWords(name);
    return name ? `${words === name ? JSON.stringify(name) : words} <${address}>` : address;
  });
  return parsed.join(",\r\n ");
}

/**
 * A message as the API takes it: RFC 2822 in base64url.
 * @param {Context} c @param {{to: string, cc?: string, subject: string, body: string}} mail
 * @param {Record<string, string | undefined>} [more]
 */
function raw(c, { to, cc, subject, body }, more) {
  const headers = {
    To: addresses(c, to),
    Cc: addresses(c, cc),
    Subject: encodedWords(subject),
    ...more,
    "MIME-Version": "1.0",
    "Content-Type": "text/plain; charset=UTF-8",
    "Content-Transfer-Encoding": "base64",
  };
  const head = Object.entries(headers).flatMap(([name, value]) => (value ? [`${name}: ${value}\r\n`] : []));
  const text = base64(body.replace(/\r?\n/g, "\r\n")).replace(/.{76}/g, "$&\r\n");
  return base64(`${head.join("")}\r\n${text}`)
    .replaceAll("+", "-")
    .replaceAll("/", "_");
}

/** @param {Context} c @param {any} message */
const written = (c, message) => ({
  id: c.expect(message.id, "string", "the message's id"),
  thread_id: message.threadId,
  labels: message.labelIds,
});

/** @type {import("../../plugin-sdk/js/tabwright").Adapter} */
export default {
  async "list-messages"({ query, max_results, cursor = "1:0", account }, c) {
    if (!/^\d+:\d+$/.test(cursor)) c.fail("invalid_arguments", "cursor is not a next_cursor of this operation");
    const [page, skip] = cursor.split(":").map(Number);
    c.visit(`${base(account)}/#search/${encodeURIComponent(query || "in:inbox")}${page > 1 ? `/p${page}` : ""}`);
    await c.waitFor(() => shown("tr.zA, td.TC").length, "Gmail's search results");
    // Sent back from a page past the end, Gmail would show rows that were already given.
    const rows = page > 1 && !location.hash.endsWith(`/p${page}`) ? [] : shown("tr.zA");
    const items = rows.slice(skip, skip + max_results).map((row) => {
      const id = row.querySelector("[data-legacy-thread-id]")?.getAttribute("data-legacy-thread-id");
      return {
        id: c.expect(id, "string", "a row's id"),
        from: row.querySelector("[email]")?.getAttribute("email"),
        subject: c.expect(textAt(row, ".bog"), "string", "a row's subject"),
        snippet: textAt(row, ".y2")?.replace(/^-\s+/, ""),
        unread: row.classList.contains("zE") || undefined,
      };
    });
    const end = skip + items.length;
    const nextPage = rows.length >= SMALLEST_PAGE ? `${page + 1}:0` : undefined;
    return { items, next_cursor: end < rows.length ? `${page}:${end}` : nextPage };
  },

  async "list-unread"({ label, account }, c) {
    const reply = await c.request(`${base(account)}/feed/atom${label ? `/${encodeURIComponent(label)}` : ""}`);
    const feed = new DOMParser().parseFromString(reply.text, "text/xml");
    const total = Number(c.expect(textAt(feed, "feed > fullcount"), "string", "the feed's unread count"));
    if (total > 0) c.expect(textAt(feed, "entry"), "string", "the feed's first entry");
    const items = [...feed.querySelectorAll("entry")].map((entry) => {
      const id = entry
        .querySelector("link")
        ?.getAttribute("href")
        ?.match(/message_id=(\w+)/)?.[1];
      return {
        id: c.expect(id, "string", "an entry's id"),
        from: textAt(entry, "author > email"),
        subject: textAt(entry, "title"),
        snippet: textAt(entry, "summary"),
        date: textAt(entry, "issued"),
      };
    });
    return { items, total };
  },

  async "get-message"({ message_id, format, account }, c) {
    const id = checked(c, message_id);
    if (format === "raw") {
      const message = await api(c, `/messages/${id}`, { query: { format } });
      return { ...written(c, message), raw: c.expect(message.raw, "string", "the raw message") };
    }
    const query = { ui: 2, view: "pt", dsqt: 1, search: "all", msg: id };
    const page = (await c.request(`${base(account)}/`, { query })).html();
    const table = /** @type {HTMLTableElement | null} */ (page.querySelector("table.message"));
    const [head, ...rest] = table?.rows ?? [];
    const body = rest.pop();
    if (!body) return c.fail("unexpected_reply", `Gmail's print view shows no message ${id}`);
    return {
      id,
      from: linesOf(head.cells[0]),
      date: head.cells[1] && linesOf(head.cells[1]),
      subject: page.title.replace(/^.*? - /, ""),
      recipients: format === "minimal" ? undefined : rest.map(linesOf).join("\n"),
      body: format === "full" ? linesOf(body) : undefined,
    };
  },

  async "get-thread"({ thread_id, account }, c) {
    c.visit(`${base(account)}/#all/${checked(c, thread_id)}`);
    await c.waitFor(() => shown("h2.hP").length && shown("div.adn .a3s").length, `conversation ${thread_id}`);
    const messages = shown("div.adn").map((message) => {
      const body = message.querySelector(".a3s");
      return { from: message.querySelector(".gD")?.getAttribute("email"), body: body && linesOf(body) };
    });
    const note = "Earlier messages that Gmail shows folded are not included.";
    return { id: thread_id, subject: shown("h2.hP")[0].textContent, messages, note };
  },

  async "list-labels"(_, c) {
    const { labels } = await api(c, "/labels");
    const items = c.expect(labels, "array", "the labels");
    return { items: items.map(({ id, name }) => ({ id: c.expect(id, "string", "a label's id"), name })) };
  },

  async "create-draft"(mail, c) {
    const draft = await api(c, "/drafts", { json: { message: { raw: raw(c, mail) } } });
    return { draft_id: c.expect(draft.id, "string", "the draft's id") };
  },

  "send-message": async (mail, c) => written(c, await api(c, "/messages/send", { json: { raw: raw(c, mail) } })),

  async reply({ message_id, body }, c) {
    const original = await api(c, `/messages/${checked(c, message_id)}`, { query: { format: "metadata" } });
    const headers = c.expect(original.payload?.headers, "array", "the message's headers");
    /** @type {(name: string) => string | undefined} */
    const header = (name) => headers.find((each) => each.name.toLowerCase() === name)?.value.replace(/\s+/g, " ");
    const to = c.expect(header("reply-to") ?? header("from"), "string", "the sender");
    const subject = (header("subject") ?? "").replace(/^(re:\s*)?/i, "Re: ");
    const references = [header("references"), header("message-id")].join(" ").trim().replaceAll(" ", "\r\n ");
    const text = raw(c, { to, subject, body }, { "In-Reply-To": header("message-id"), References: references });
    return { ...written(c, await api(c, "/messages/send", { json: { raw: text, threadId: original.threadId } })), to };
  },

  async "update-message"({ message_id, add_labels: addLabelIds, remove_labels: removeLabelIds }, c) {
    if (!addLabelIds?.length && !removeLabelIds?.length)
      c.fail("invalid_arguments", "Give add_labels or remove_labels");
    const json = { addLabelIds, removeLabelIds };
    return written(c, await api(c, `/messages/${checked(c, message_id)}/modify`, { json }));
  },
};
