import assert from "node:assert/strict";
import { says } from "../agent.js";

export default {
  async "Fill a dialog's nine kinds of field, and correct an address"(agent, app) {
    const form = await agent.click((await agent.open("/")).the("button", "New shipment"));
    const contact = form.the("textbox", /Contact/);
    says(await agent.fill(contact, "ines"), /not a valid email/);
    await agent.fill(contact, "ines@example.com");
    await agent.select(form.the("combobox", /Depot/), "Depot 57");
    await agent.select(form.the("combobox", /Carrier/), "Birch Lines");
    await agent.select(form.the("combobox", /Marks/), "Heavy", "Cold");
    await agent.fill(form.the("textbox", /Due/), "2031-03-04");
    await assert.rejects(agent.fill(form.the("spinbutton"), 50), /from 1 to 20/);
    await agent.fill(form.the("spinbutton"), 12);
    await agent.fill(form.the("slider"), 7);
    await agent.check(form.the("switch"));
    await agent.upload(form.the("button", /Drop the papers/), "papers.txt", "Bill of lading");
    says(await agent.click(form.the("button", "Create")), /Shipment created/);

    const lists = { depot: "id-57", carrier: "id-1", marks: ["id-2", "id-0"] };
    const values = { due: "2031-03-04", pallets: 12, priority: 7, insured: true, papers: "Bill of lading" };
    assert.deepEqual(app.saved.at(-1), { contact: "ines@example.com", ...lists, ...values });
  },

  async "Page through a table, tick two rows, and confirm in a pop-up"(agent, app) {
    const page = await agent.open("/");
    const third = await agent.follow(page.the(/listitem|clickable/, "3"));
    for (const name of ["Shipment 21", "Shipment 24"])
      await agent.check(third.the("cell", name).parent.the("checkbox"));
    const question = await agent.click(third.the("button", "Cancel shipments"));
    says(await agent.click(question.the("button", "Yes")), /Cancelled 2 shipments/);
    assert.deepEqual(app.saved.at(-1), { cancelled: [21, 24] });
  },
};
