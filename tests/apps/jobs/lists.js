import assert from "node:assert/strict";

export default {
  async "Set MUI's select, autocomplete and slider, past an ignored option"(agent, app) {
    const page = await agent.open("/");
    const size = page.the("combobox", /^Size/);
    await assert.rejects(agent.select(size, "Large"), /did not take/);
    await agent.select(size, "Medium");
    await assert.rejects(agent.select(page.the("combobox", "Juice"), "Kale"), /Mangosteen/);
    await agent.select(page.the("combobox", "Juice"), "Mango");
    await agent.fill(page.the("slider"), 63);
    assert.deepEqual(app.saved.at(-1), { size: "Medium", juice: "Mango", sugar: 63 });
  },

  async "Set react-select's plain, multiple and loading lists"(agent, app) {
    const page = await agent.open("/");
    await agent.select(page.the("combobox", "Topping"), "Pear");
    await agent.select(page.the("combobox", "Sides"), "Mango", "Apple");
    await agent.select(page.the("combobox", "Dessert"), "Mango");
    assert.deepEqual(app.saved.at(-1), { size: "Small", topping: "Pear", sides: ["Mango", "Apple"], dessert: "Mango" });
  },
};
