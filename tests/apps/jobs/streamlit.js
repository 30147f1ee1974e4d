import assert from "node:assert/strict";
import { says } from "../agent.js";

async function openApp(agent) {
  await agent.call("navigate", { url: agent.app.origin });
  return agent.startedAt("Place order");
}

export default {
  async "Place an order with lists and a slider, after an error"(agent, _, round) {
    const page = await openApp(agent);
    says(await agent.click(page.the("button", "Place order")), /Name the customer/);
    await agent.fill(page.the("textbox", "Customer"), `Ines ${round}`);
    await agent.select(page.the("combobox", /City/), "Town 173");
    await agent.select(page.the("combobox", /Extras/), "Tracking", "Gift wrap");
    await agent.fill(page.the("slider"), 30 + round);
    await agent.check(page.the("checkbox", "Urgent"));
    says(await agent.click(page.the("button", "Place order")), new RegExp(`Ordered ${30 + round} crates`));

    const placed = {
      customer: `Ines ${round}`,
      city: "Town 173",
      extras: ["Tracking", "Gift wrap"],
      crates: 30 + round,
      urgent: true,
    };
    assert.deepEqual(JSON.parse(agent.stored("order.json")), placed);
  },

  async "Send a form with a file, and read its toast"(agent, _, round) {
    const form = await agent.click((await openApp(agent)).the("tab", "Report"));
    await agent.upload(form.the("button", /Upload|Browse/), "sales.txt", `40 ${round}`);
    const rate = form.the("spinbutton", "Tax rate");
    await agent.fill(rate, 19);
    await agent.check(form.the("radio", "Month"));
    says(await agent.click(form.the("button", "Add up")), new RegExp(`The total is ${40 + round}`));
    assert.deepEqual(JSON.parse(agent.stored("report.json")), { total: 40 + round, rate: 19, period: "Month" });
  },
};
