// What an agent does on each page, and what the widget must hold afterwards. Each is named after its page.
import assert from "node:assert/strict";

export async function radix(agent, holds) {
  const page = await agent.await("button", "File").then(() => agent.see());
  let menu = await agent.click(page.the("button", "File"));
  await agent.see();
  await assert.rejects(agent.click(menu.the("menuitem", "Delete"), { timeout_ms: 100 }), /is disabled/);
  await agent.check(menu.the("menuitemcheckbox", "Wrap lines"));
  menu = await agent.click(page.the("button", "File"));
  await agent.click(menu.the("menuitem", "Export"));
  await agent.click(await agent.await("menuitem", "As HTML"));
  await holds({ wrap: true, command: "As HTML" });

  await agent.select(page.the("combobox", "Country"), "Zambia");
  await holds({ country: "Zambia" });
  assert.equal((await agent.await("combobox", "Country")).value, "Zambia");
  await agent.click(page.the("combobox", "Country"));
  await agent.click(await agent.await("option", "Niger"));
  await holds({ country: "Niger" });

  await agent.click(page.the("button", "Edit profile"));
  const dialog = await agent.await("dialog", "Your profile");
  await assert.rejects(agent.click(page.the("button", "File"), { timeout_ms: 100 }), /click_intercepted|not_action/);
  await agent.fill(dialog.the("textbox", "Name"), "Grace", { submit: true });
  await holds({ name: "Grace", open: false });

  const slider = page.the("slider", "Volume");
  await assert.rejects(agent.fill(slider, 101), /from 0 to 100/);
  await assert.rejects(agent.fill(slider, 12), /no_effect.*is at 10/);
  await agent.drag(slider, undefined, { dx: 300 });
  await holds({ volume: [100] });
  await agent.fill(slider, 65);
  await holds({ volume: [65] });
}

export async function aria(agent, holds) {
  const page = await agent.await("button", "Trip").then(() => agent.see());
  const menu = await agent.click(page.the("button", "Trip"));
  await agent.click(menu.the("menuitem", "Share"));
  await agent.click(await agent.await("menuitem", "By link"));
  await holds({ command: "link" });

  await agent.fill(page.the("combobox", "From"), "Nig");
  await agent.click(await agent.await("option", "Nigeria"));
  await holds({ from: "Nigeria" });
  await agent.select(page.the("combobox", "From"), "Peru");
  await assert.rejects(agent.select(page.the("combobox", "From"), "Atlantis"), /no single option/);
  await agent.press("Escape");
  await agent.select(page.the("button", /To$/), "Chile");
  await holds({ from: "Peru", to: "Chile" });

  await agent.fill(page.the("spinbutton", /^month/), 11);
  await agent.fill(page.the("spinbutton", /^day/), "05");
  await agent.type(page.the("spinbutton", /^year/), "2031");
  await holds({ date: "2031-11-05" });
  await agent.click(page.the("button", /^Calendar/));
  await agent.click(await agent.await("button", "Next"));
  await agent.click(await agent.await("button", /December 24, 2031/));
  await holds({ date: "2031-12-24" });

  await agent.fill(page.the("textbox", "Seats"), 3);
  await agent.click(page.the("button", /^Increase/));
  await agent.check(page.the("switch", "Insurance"));
  await holds({ seats: 4, insured: true });

  await agent.click(page.the("button", "Add a note"));
  const dialog = await agent.await("dialog", "Note for the driver");
  await agent.fill(dialog.the("textbox", "Note"), "Two bags\nOne dog");
  await agent.click(dialog.the("button", "Done"));
  await holds({ note: "Two bags\nOne dog" });
}

export async function vue(agent, holds) {
  const page = await agent.see();
  await agent.fill(page.the("textbox", "Name"), " Ada ");
  (await agent.fill(page.the("textbox", "Email"), "ada@mail.test")).the("alert");
  await agent.fill(page.the("textbox", "Email"), "ada@example.com");
  await agent.fill(page.the("spinbutton", "Age"), 36);
  await agent.fill(page.the("textbox", "Start"), "2031-02-03");
  const added = await agent.check(page.the("radio", "team"));
  await agent.select(added.the("combobox", /^Team size/), "Up to 50");
  await agent.select(page.the("listbox", "Days"), "Mon", "Wed");
  await agent.select(page.the("combobox", "Skills"), "Go", "Zig", "Rust");
  await agent.click((await agent.see()).the("clickable", /remove/));
  await agent.press("Escape");
  await agent.check(page.the("checkbox", "I accept the terms"));
  await agent.click(page.the("button", "Join"));
  await holds({ name: "Ada", email: "ada@example.com", age: 36, start: "2031-02-03", plan: "team" });
  await holds({ size: { up: 50 }, days: ["Mon", "Wed"], skills: ["Zig", "Rust"], terms: true });
}

export async function prosemirror(agent, holds) {
  const page = await agent.see();
  const editor = page.the("textbox", "Article");
  await agent.fill(editor, "One & <two>\nThree");
  await holds('doc(paragraph("One & <two>"), paragraph("Three"))');
  await agent.click(page.the(/button|clickable/, /strong/));
  await agent.type(editor, " four");
  await holds('doc(paragraph("One & <two>"), paragraph("Three", strong(" four")))');
  await agent.fill(editor, "");
  await agent.type(editor, "# Title\nBody");
  await holds('doc(heading("Title"), paragraph("Body"))');
  await agent.see();
}

export async function lexical(agent, holds) {
  const page = await agent.see();
  const editor = page.the("textbox", "Message");
  await agent.type(editor, " Soon.");
  await holds(["First draft.", "To be replaced. Soon."]);
  await agent.fill(editor, "One & <two>\nThree");
  await holds(["One & <two>", "Three"]);
  await agent.press("Control+a");
  await agent.click(page.the("button", "Bold"));
  await holds(["*One & <two>*", "*Three*"]);
  await agent.fill(editor, "");
  await holds([""]);
}

export async function codemirror(agent, holds) {
  const editor = (await agent.see()).the("textbox", "Source");
  const lines = (count) => Array.from({ length: count }, (_, line) => `let v${line} = ${line};`).join("\n");
  await agent.type(editor, " // end");
  await holds(`${lines(500)} // end`);
  const code = "function f(a) {\n    return [a, `(`];\n\n}";
  await agent.fill(editor, code);
  await holds(code);
  assert.equal((await agent.see()).the("textbox", "Source").value, code);
  await agent.fill(editor, lines(300));
  await holds(lines(300));
  await agent.fill(editor, "");
  await agent.type(editor, "swi");
  await agent.click(await agent.await("option", /^switch/));
  await holds("switch");
}

export async function list(agent, holds) {
  const cancel = (view, order) =>
    view
      .all("listitem")
      .find((row) => row.text.startsWith(`Order ${order} `))
      ?.the("button");
  const top = await agent.await("list");
  await agent.click(cancel(top, 2));
  // The node that showed order 3 now shows order 4, and the ref follows the order.
  await agent.click(cancel(top, 3));
  await holds({ cancelled: [2, 3] });
  assert(top.has("total=10000"));
  const arrived = await agent.scroll(top, 30 * 5000);
  await assert.rejects(agent.click(cancel(top, 5)), /stale_ref/);
  await agent.click(cancel(arrived, 5005));
  await holds({ cancelled: [2, 3, 5005] });
}

/** @param {boolean} sorts Whether the library orders the cards of a column. @param {string[]} column The empty one. */
const board =
  (sorts, column = ["heading", "Done"]) =>
  async (agent, holds) => {
    const card = (name) => agent.await(/button|listitem|clickable/, name);
    await agent.drag(await card("Build"), (await agent.see()).all(...column).at(-1));
    await holds({ board: { Todo: ["Plan", "Test"], Doing: ["Review"], Done: ["Build"] } });
    await agent.drag(await card("Test"), await card("Review"));
    // Dropped on the middle of another column's card, it may land on either side. The snapshot says which.
    const shown = (await agent.see()).all(/button|listitem|clickable/, /^(Test|Review)$/);
    const Doing = shown.map((line) => line.name || line.value);
    assert.deepEqual(Doing.toSorted(), ["Review", "Test"]);
    await holds({ board: { Todo: ["Plan"], Doing, Done: ["Build"] } });
    if (!sorts) return;
    await agent.drag(await card(Doing[0]), await card(Doing[1]));
    await holds({ board: { Todo: ["Plan"], Doing: Doing.toReversed(), Done: ["Build"] } });
  };

export const [pangea, dndkit, sortable] = [board(true), board(false), board(true, ["list"])];
