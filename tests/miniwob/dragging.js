// Dragging, scrolling and selecting.
import { parts, submit } from "./reading.js";

/** @param {number} width How many items make a row. */
const reorder = (width) => (agent, page, task) => {
  const items = page.all("listitem");
  const [name, place] = parts(task, /^Drag (\S+) (.*)/);
  const from = items.findIndex((item) => item.value === name);
  const step = { up: -width, down: width, left: -1, right: 1 }[/^\w+/.exec(place)];
  const row = /top/.test(place) ? 0 : /bottom/.test(place) ? items.length / width - 1 : 1;
  const column = width === 1 || /left/.test(place) ? 0 : /right/.test(place) ? 2 : 1;
  const to = step ? from + step : /\d/.test(place) ? /\d/.exec(place) - 1 : row * width + column;
  return agent.drag(items[from], items[to]);
};

const WAYS = { left: { dx: -20 }, right: { dx: 20 }, up: { dy: -20 }, down: { dy: 20 } };

export default {
  "drag-items": reorder(1),
  "drag-items-grid": reorder(3),

  async "drag-box"(agent, page) {
    await agent.drag(page.the("clickable", "s"), page.the("clickable", "L"));
    await submit(agent, page);
  },
  async "drag-circle"(agent, page, task) {
    await agent.drag(page.the("clickable"), undefined, WAYS[/left|right|up|down/.exec(task)]);
    await submit(agent, page);
  },
  async "drag-sort-numbers"(agent, page) {
    const sorted = page.all("listitem").sort((a, b) => a.value - b.value);
    for (const [index, item] of sorted.entries()) {
      const there = (await agent.see()).all("listitem")[index];
      if (there.value !== item.value) await agent.drag(item, there);
    }
    await submit(agent, page);
  },
  async "resize-textarea"(agent, page, task) {
    const by = /larger/.test(task) ? 15 : -15;
    await agent.drag(page.the("group", /resizable-se/), undefined, /width/.test(task) ? { dx: by } : { dy: by });
    await submit(agent, page);
  },
  async "scroll-text-2"(agent, page, task) {
    await agent.scroll(page.the("textbox"), /top/.test(task) ? -10_000 : 10_000);
    await submit(agent, page);
  },
  async "highlight-text"(agent, page) {
    // Plain text has no ref.
    await agent.act("click", { selector: { ref: `text=${page.all("text")[1].value}` }, count: 3 });
    await submit(agent, page);
  },
};
