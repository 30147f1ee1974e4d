// Buttons, links, menus, tabs and trees.
import { after, least, parts, quoted, submit } from "./reading.js";

const clickNamed = (role) => (agent, page, task) => agent.click(page.the(role, quoted(task)[0]));

/** Opens each tab or section until the link shows. */
async function searchTabs(agent, page, task) {
  for (const tab of page.all("tab")) {
    await agent.click(tab);
    const [link] = (await agent.see()).all("clickable", quoted(task)[0]);
    if (link) return agent.click(link);
  }
}

async function tickBoxes(agent, page, task) {
  const wanted = parts(task, /^Select (.*) and click/)[0].split(", ");
  for (const box of page.all(/checkbox|radio/)) if (wanted.includes(box.name)) await agent.check(box);
  await submit(agent, page);
}

export default {
  "click-button": clickNamed("button"),
  "click-link": clickNamed("clickable"),
  "unicode-test": clickNamed("button"),
  "click-checkboxes-large": tickBoxes,
  "click-option": tickBoxes,
  "click-tab-2": searchTabs,
  "click-collapsible-2": searchTabs,

  async "click-button-sequence"(agent, page) {
    for (const name of ["ONE", "TWO"]) await agent.click(page.the("button", name));
  },
  "click-dialog-2": (agent, page, task) => agent.click(page.the("button", quoted(task)[0].replace(/^x$/, "Close"))),
  "focus-text-2": (agent, page, task) => agent.click(page.all("textbox")[parts(task, /(\d)/)[0] - 1]),

  async "click-menu"(agent, page, task) {
    const path = task.replace("Select ", "").split(">");
    for (const name of path.slice(0, -1)) await agent.hover(await agent.await("menuitem", name));
    await agent.click(await agent.await("menuitem", path.at(-1)));
  },
  async "click-menu-2"(agent, page, task) {
    const menu = await agent.click(page.the("button", "Menu"));
    await agent.hover(menu.the("menuitem", "Playback"));
    await agent.await("menuitem", "Play");
    const items = await agent.see();
    if (quoted(task)[1]) return agent.click(items.the("menuitem", quoted(task)[1]));
    // The instruction shows an icon that CSS draws, which is not in a snapshot.
    const icon = async (selector) => /ui-icon-[\w-]+/.exec(await agent.call("get", { what: "html", selector }))?.[0];
    const wanted = await icon({ ref: "text=find and click" });
    for (const item of items.all("menuitem")) if ((await icon(item)) === wanted) return agent.click(item);
  },
  async "click-pie"(agent, page, task) {
    await agent.click(page.the("clickable", "+"));
    await agent.click(await agent.await("clickable", quoted(task)[0]), { timeout_ms: 5000 });
  },
  async "navigate-tree"(agent, page, task) {
    for (let view = page; ; view = await agent.see()) {
      const [found] = view.all(/clickable|listitem/, quoted(task)[0]);
      if (found) return agent.click(found);
      await agent.click(view.the("clickable", /expandable-hitarea/i));
    }
  },
  "grid-coordinate"(agent, page, task) {
    const [x, y] = parts(task, /\((.*),(.*)\)/).map(Number);
    return agent.click(page.all("clickable")[(x + 2) * 5 + (2 - y)]);
  },
  async "ascending-numbers"(agent, page) {
    // The first click hides the numbers.
    await agent.click(page.the("clickable", "1"));
    for (const square of (await agent.see()).all("clickable")) await agent.click(square);
  },
  async "find-greatest"(agent, page) {
    await agent.click(least(page.all("clickable"), (card) => -card.name));
    await submit(agent, page);
  },
  async "odd-or-even"(agent, page) {
    for (const odd of page.all("button", "Odd")) {
      const [number, even] = after(page, odd);
      await agent.click(number.value % 2 ? odd : even);
    }
    await submit(agent, page);
  },
  async "generate-number"(agent, page, task) {
    const limit = Number(/\d/.exec(task));
    const tests = { less: (n) => n < limit, greater: (n) => n > limit, odd: (n) => n % 2, even: (n) => !(n % 2) };
    const fits = tests[/less|greater|odd|even/.exec(task)];
    for (let shown; !shown || !fits(Number(shown.value));) [shown] = (await agent.click(page.the("button"))).lines;
    await submit(agent, page);
  },
  async "button-delay"(agent, page, task) {
    await agent.click(page.the("button", "ONE"));
    await agent.call("wait_for", { ms: parts(task, /(\d) seconds/)[0] * 1000 - 80 });
    await agent.click(page.the("button", "TWO"));
  },
};
