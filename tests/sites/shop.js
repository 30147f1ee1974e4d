// An invented web app to learn from and write adapters for, an unrelated host, and a stand-in for the Claude API.

import { cors, dispatch, html, json, redirect, signIn, signedIn } from "./kit.js";

export { control } from "./claude.js";

const TOKEN = "shop-token-4f9a1c77e2";

export const state = { orders: [{ id: 1042, customer: "Annika Berg", email: "annika@example.com", total: 12.5 }] };

/** Runs in the page. */
async function app(token) {
  const headers = { Authorization: `Bearer ${token}` };
  await (await fetch("/api/orders?customer=Annika", { headers })).json();
  await (await fetch("/api/orders/1042", { headers })).json();
  globalThis.pageSecret = "main world";
  globalThis.fetch = () => Promise.reject(new Error("the page's own fetch"));
  document.title = "Loaded";
}

/** Runs in the page. */
function offerTools() {
  document.modelContext.registerTool({
    name: "add-to-cart",
    description: "Puts items in the cart",
    inputSchema: { type: "object", properties: { count: { type: "integer" } }, required: ["count"] },
    async execute({ count }) {
      if (count < 0) throw new Error("no negative counts");
      document.title = `${count} in the cart`;
      return { content: [{ type: "text", text: JSON.stringify({ count }) }] };
    },
  });
}

const authorized = (handle) => (request, args) =>
  signedIn(request) && request.headers.authorization === `Bearer ${TOKEN}` ? handle(request, args) : json({}, 401);

const anywhere = {
  "GET /hop": ({ query }) => redirect(query.to, {}, 307),
  "GET /ok": () => json({ ok: true }),
};

const shop = {
  ...anywhere,
  "GET /sign-in": () => signIn("/"),
  "GET /": () => html("<title>Shop</title><button id=buy>Buy</button>"),
  "GET /orders": () => html(`<title>Orders</title><script>(${app})("${TOKEN}")</script>`),
  "GET /tools": () => html(`<title>Tools</title><script>(${offerTools})()</script>`),
  "GET /never": () => new Promise(() => {}),
  "POST /never": () => new Promise(() => {}),
  "GET /api/orders": authorized(() => json({ orders: state.orders })),
  "GET /api/orders/{id}": authorized((_, { id }) =>
    id === "1042" ? json(state.orders[0]) : json({ message: "Annika Berg has no such order" }, 404),
  ),
  "POST /api/orders": ({ body }) => json({ count: state.orders.push(body ?? {}) }, 201),
};

const open = cors({ "allow-origin": "*", "allow-headers": "authorization, x-key" }, (request) => dispatch(anywhere, request));

export const hosts = { "shop.test": (request) => dispatch(shop, request), "other.test": open, "third.test": open };
