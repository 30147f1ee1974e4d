import assert from "node:assert/strict";
import { picture, says } from "../agent.js";

/** A page's source, from the wiki's API. */
async function sourceOf(app, title) {
  const reply = await fetch(
    `${app.origin}/api.php?action=parse&prop=wikitext&format=json&formatversion=2&page=${title}`,
  );
  return (await reply.json()).parse.wikitext;
}

export default {
  async "Write a page in the visual editor, with bold words, and save it"(agent, app, round) {
    await agent.signInTo("/index.php?title=Special:UserLogin");
    await agent.call("navigate", { url: `/index.php?title=Ferry_${round}&veaction=edit` });
    const editor = await agent.startedAt("Save page");
    const body = editor.the("textbox");
    await agent.type(body, "The ferry leaves at dawn.");
    await agent.act("select", { selector: body, words: "at dawn" });
    await agent.press("Control+b");
    const dialog = await agent.click(editor.the("button", /^Save page/));
    await agent.fill(dialog.the("combobox"), "Timetable");
    await agent.click(dialog.the("button", "Save page"));
    assert.equal(await sourceOf(app, `Ferry_${round}`), "The ferry leaves '''at dawn'''.");
  },

  async "Upload a picture after a refused one, then find a page by suggestion and add to its source"(
    agent,
    app,
    round,
  ) {
    const form = await agent.signInTo("/index.php?title=Special:UserLogin&returnto=Special:Upload");
    await agent.upload(form.the("button", /^Source filename/), `pier${round}.png`, "not a picture");
    const refused = says(await agent.follow(form.the("button", "Upload file")), /Alert: .*(extension|verification)/);
    await agent.upload(refused.the("button", /^Source filename/), `pier${round}.png`, picture(`${round}`));
    const file = await agent.follow(refused.the("button", "Upload file"));
    const main = await agent.turn("select", { selector: file.the("searchbox"), value: "Main Page" });
    const edit = await agent.follow(main.the("link", "Edit source"));
    await agent.type(edit.the("textbox", /Wikitext source/), `[[File:Pier${round}.png]]`);
    await agent.click(edit.the("button", "Save changes"));

    assert.match(await sourceOf(app, "Main_Page"), new RegExp(`File:Pier${round}.png]]$`));
    const { query } = await (await fetch(`${app.origin}/api.php?action=query&list=allimages&format=json`)).json();
    assert(query.allimages.some(({ name }) => name === `Pier${round}.png`));
  },
};
