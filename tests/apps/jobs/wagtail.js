import assert from "node:assert/strict";
import { picture, says } from "../agent.js";

export default {
  async "Write an article with bold and linked words, correct its slug, and publish it"(agent, app, round) {
    const form = await agent.signInTo("/admin/pages/add/home/article/3/");
    await agent.fill(form.the("textbox", "Title*"), `Ferry ${round}`);
    await agent.fill(form.the("textbox", "Published on*"), "2031-03-04");
    const body = form.the("region", "Body").the("textbox");
    await agent.fill(body, "The ferry leaves at dawn from the north pier.");
    await agent.act("select", { selector: body, words: "at dawn" });
    await agent.press("Control+b");
    await agent.act("select", { selector: body, words: "north pier" });
    const chooser = await agent.press("Control+k");
    const external = await agent.click(chooser.the("link", "External link"));
    await agent.fill(external.the("textbox", /^URL/), "https://example.com/pier", { submit: true });

    const seo = await agent.click(form.the("tab", "Promote"));
    await agent.fill(seo.the("textbox", /^Slug/), "");
    const menu = await agent.click(form.the("button", "More actions"));
    const refused = says(await agent.follow(menu.the("button", "Publish")), /could not be/);
    const again = await agent.click(refused.the("tab", /^Promote/));
    await agent.fill(again.the("textbox", /^Slug/), `ferry-${round}`);
    says(
      await agent.click((await agent.click(refused.the("button", "More actions"))).the("button", "Publish")),
      /published/,
    );

    const [[live, date, html]] = app.rows(
      `select live, published_on, body from home_article join wagtailcore_page on id = page_ptr_id where slug = 'ferry-${round}'`,
    );
    assert.deepEqual([live, date], [1, "2031-03-04"]);
    assert.match(html, /leaves <b>at dawn<\/b> from the <a href="https:\/\/example.com\/pier">north pier<\/a>\./);
  },

  async "Upload a picture from an article's chooser, and save the draft"(agent, app, round) {
    const form = await agent.signInTo("/admin/pages/add/home/article/3/");
    await agent.fill(form.the("textbox", "Title*"), `Harbour ${round}`);
    const chooser = await agent.click(form.the("button", "Choose an image"));
    const tab = await agent.click(chooser.the("tab", "Upload"));
    await agent.upload(tab.the("button", /^File/), `harbour${round}.png`, picture(`${round}`));
    await agent.fill(tab.the("textbox", /^Title/), `The harbour ${round}`);
    await agent.click(tab.the("button", "Upload"));
    await agent.fill(form.the("textbox", "Published on*"), "2031-03-05");
    says(await agent.click(form.the("button", "Save draft")), /Page .Harbour/);

    const joined = `select i.title from wagtailcore_revision r join wagtailimages_image i on i.id = json_extract(content, '$.picture')
      where object_str = 'Harbour ${round}' order by r.id desc limit 1`;
    assert.deepEqual(app.rows(joined), [[`The harbour ${round}`]]);
  },
};
