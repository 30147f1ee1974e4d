// The descriptions of elements that the host builds a `Locator` from.
import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./chrome.js";

const idsOf = async (page, role) =>
  (await page.ask("view", null, false)).rows.filter((row) => row[1] === role).map((row) => row[5]);

test("every way to name a target gives the same description, with no value in it", async () => {
  const page = await open(`<fieldset><legend>Billing</legend><input id=email name=mail type=email aria-label=Email
    placeholder=you@example.com autocomplete=email data-testid=billing-email class=wide value=ada@example.com
    style="position: fixed; inset: 0"></fieldset>`);
  const [id] = await idsOf(page, "textbox");
  await page.inPage("email.focus()");
  const expected = {
    role: "textbox",
    name: "Email",
    tag: "input",
    context: { text: "Billing", lead: "Billing", firm: true },
    attributes: {
      id: "email",
      name: "mail",
      type: "email",
      placeholder: "you@example.com",
      autocomplete: "email",
      "data-testid": "billing-email",
    },
    position: { index: 0, count: 1 },
    surroundings: {
      ...{ row: ["Billing"], common: [], section: "Billing", words: "", icon: "", caption: "", place: "" },
      ...{ before: "", after: "", isItem: false, isCrowded: false, isShared: false, isHidden: false },
    },
  };
  assert.deepEqual(await page.ask("locator", id), expected);
  assert.deepEqual((await page.ask("resolve", id)).was.description, expected);
  assert.deepEqual((await page.ask("field", id))[0].description, expected);
  assert.deepEqual((await page.ask("focused")).element.description, expected);
  assert.deepEqual((await page.ask("at", { x: 9, y: 9 })).element.description, expected);
  assert.deepEqual((await page.ask("select", "css", "input", 10)).listed[0].description, expected);
  assert.ok((await page.ask("select", "css", "input, legend", 10)).listed.every((each) => !each.description));
});

test("an id that a framework made up is left out, and so is all of an address but its place", async () => {
  const stable = ["save", "line2", "h1-title", "form:name", "match-2", "oauth2-login"];
  const generated = [":r1:", "radix-«r2»", "_r_a_", "ember42", "mui-7", "mat-input-0", "row-48213", "a3f9c2e1"];
  const page = await open(`${[...stable, ...generated].map((id) => `<button id="${id}">Go</button>`).join("")}
    <a href="https://ada:pw@shop.example/cart?token=1#top">Cart</a><a href="#top">Top</a>`);
  const attributes = async (role) =>
    Promise.all((await idsOf(page, role)).map(async (id) => (await page.ask("locator", id)).attributes));
  assert.deepEqual(await attributes("button"), [...stable.map((id) => ({ id })), ...generated.map(() => ({}))]);
  assert.deepEqual(await attributes("link"), [{ href: "https://shop.example/cart" }, {}]);
});

test("twins are counted in the order that they are drawn, whenever they came", async () => {
  const page = await open(`<main id=app><button>Add</button><x-box id=box></x-box><p><button>Add</button></p></main>
    <ul><li>Another row <button>Add</button></ul>`);
  await idsOf(page, "button");
  await page.inPage(`box.attachShadow({ mode: "open" }).innerHTML = "<button>Add</button>";
    app.insertAdjacentHTML("afterbegin", "<button>Add</button>")`);
  const positions = async () =>
    Promise.all(
      (await idsOf(page, "button")).map(async (id) => {
        const { index, count } = (await page.ask("locator", id)).position;
        return `${index}/${count}`;
      }),
    );
  assert.deepEqual(await positions(), ["0/4", "1/4", "2/4", "3/4", "0/1"]);
  await page.inPage("box.remove()");
  assert.deepEqual(await positions(), ["0/3", "1/3", "2/3", "0/1"]);
});

test("a ref that has lost its element has no description", async () => {
  const page = await open("<button id=save>Save</button>");
  const [id] = await idsOf(page, "button");
  await page.inPage("save.textContent = 'Delete all'");
  await assert.rejects(page.ask("locator", id), /detached/);
  assert.deepEqual((await page.ask("resolve", id)).was, { id, role: "button", name: "Save" });
});

test("a frame is described by its element, among the frames like it", async () => {
  const page = await open(
    "<iframe title=Card name=a></iframe><iframe title=Card name=b></iframe><iframe name=c></iframe>",
  );
  for (const name of ["b", "c", "a"]) await page.adoptFrame(name, `[name=${name}]`);
  assert.deepEqual(await page.ask("frameLocator", "b"), {
    role: "iframe",
    name: "Card",
    tag: "iframe",
    context: { text: "", lead: "", firm: false },
    attributes: { name: "b", title: "Card" },
    position: { index: 1, count: 2 },
  });
  await assert.rejects(page.ask("frameLocator", "unknown"), /detached/);
});

test("among 20,000 elements, describing one that has no twin climbs no tree but its own", async () => {
  const rows = Array.from({ length: 10000 }, (_, i) => `<li>Order ${i} <button>Delete</button>`);
  const page = await open(`<ul>${rows.join("")}</ul>`);
  const id = (await idsOf(page, "button")).at(-1);
  await page.inWorld(`{
    const { get } = Object.getOwnPropertyDescriptor(Node.prototype, "parentNode");
    globalThis.climbs = 0;
    Object.defineProperty(Node.prototype, "parentNode", { get() { return climbs++, get.call(this); } });
  }; 0`);
  assert.equal((await page.ask("locator", id)).context.text, "Order 9999");
  assert.ok((await page.inWorld("climbs")) < 50);
});
