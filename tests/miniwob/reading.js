// What the solutions share. A solution gets the agent, the page's first snapshot, and the instruction in it.

/** The quoted parts of an instruction. @param {string} task */
export const quoted = (task) => [...task.matchAll(/"([^"]*)"/g)].map(([, text]) => text);

/** The groups of a pattern that must match. @param {string} task @param {RegExp} pattern */
export const parts = (task, pattern) => pattern.exec(task).slice(1);

export const submit = (agent, page) => agent.click(page.the(/button|clickable/, /^submit$/i));

/** The lines after one, in reading order. */
export const after = (page, line) => page.lines.slice(page.lines.indexOf(line) + 1);

/** The first of `things` with the lowest score. */
export const least = (things, score) => things.reduce((best, each) => (score(each) < score(best) ? each : best));

/** Pages through a jQuery UI calendar to a date written as MM/DD/YYYY. */
export async function pickDate(agent, field, date) {
  const [month, day, year] = date.split("/").map(Number);
  await agent.click(field);
  for (;;) {
    const view = await agent.see();
    const shown = new Date(`1 ${/[A-Z][a-z]+\s20\d\d/.exec(view.text)[0]}`);
    const ahead = (year - shown.getFullYear()) * 12 + month - 1 - shown.getMonth();
    if (!ahead) return agent.click(view.the("link", String(day)));
    await agent.click(view.the(/link|clickable/, ahead > 0 ? "Next" : "Prev"));
  }
}

/** Moves a slider that has no role, and whose value stands after it. */
export async function slideTo(agent, handle, wanted) {
  const value = (view) =>
    Number(
      after(
        view,
        view.lines.find(({ ref }) => ref === handle.ref),
      )[0].value,
    );
  await agent.click(handle);
  for (let gap; (gap = wanted - value(await agent.see()));) {
    // A page key moves a fifth of the way, which is at most 20.
    if (Math.abs(gap) > 20) await agent.press(gap > 0 ? "PageUp" : "PageDown");
    else for (let step = 0; step < Math.abs(gap); step++) await agent.press(gap > 0 ? "ArrowUp" : "ArrowDown");
  }
}
