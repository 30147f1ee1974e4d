import assert from "node:assert/strict";

export default {
  async "Filter 10,000 rows, and edit a number and a list in the one left"(agent, app) {
    const grid = await agent.open("/");
    const left = await agent.fill(grid.the("textbox", "Part Filter Input"), "Part 7312");
    const editor = await agent.click(left.the("gridcell", "544"), { count: 2 });
    await agent.fill(editor.the("spinbutton"), 12, { submit: true });
    const list = await agent.click(left.the("gridcell", "Active"), { count: 2 });
    await agent.select(list.the("combobox"), "Retired");
    assert.deepEqual(app.saved.at(-1), { part: "Part 7312", stock: 12, state: "Retired" });
  },

  async "Sort by a column, scroll to a far row, and edit it"(agent, app) {
    const grid = await agent.open("/");
    await agent.click(grid.the("clickable", "Stock"));
    // Each stock is had by ten parts, so this is the 205th row.
    await agent.act("scroll", { selector: grid.the("grid"), until: 'text="Part 4460"' });
    const row = (await agent.see()).the("gridcell", "Part 4460").parent;
    const editor = await agent.click(row.the("gridcell", "20"), { count: 2 });
    await agent.fill(editor.the("spinbutton"), 21, { submit: true });
    assert.deepEqual(app.saved.at(-1), { part: "Part 4460", stock: 21, state: "Active" });
  },

  async "Export all 10,000 rows"(agent) {
    await agent.call("navigate", { url: agent.app.origin });
    const parts = Array.from({ length: 10000 }, (_, id) => `Part ${id},${(id * 37) % 1000},Active\n`);
    assert.equal(await agent.exportTable({}), `Part,Stock,State\n${parts.join("")}`);
  },

  async "Export 300 rows of 30 columns, with the first pinned"(agent) {
    await agent.call("navigate", { url: `${agent.app.origin}/?wide` });
    const line = (cell) => `${Array.from({ length: 30 }, (_, column) => cell(column))}\n`;
    const rows = Array.from({ length: 300 }, (_, row) => line((column) => `${row}:${column}`));
    assert.equal(await agent.exportTable({}), line((column) => `Week ${column}`) + rows.join(""));
  },
};
