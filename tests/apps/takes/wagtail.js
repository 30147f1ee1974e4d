import { execFileSync } from "node:child_process";
import { says } from "../agent.js";
import { USER } from "../servers.js";

const DUSK = "-v error -f lavfi -i gradients=s=800x500:c0=0x106e96:c1=0xffb060:x0=400:y0=0:x1=400:y1=499 -frames:v 1";
const BODY = "The ferry leaves at dawn from the north pier.\nBicycles travel free.";

async function publish(agent, form) {
  const menu = await agent.click(form.the("button", "More actions"));
  return says(await agent.follow(menu.the("button", "Publish")), /published/);
}

export default async function take(agent, mark) {
  const signIn = await agent.open("/admin/pages/3/");
  await agent.call("start_recording", { name: "Publish an article in Wagtail" });
  await mark("Sign in");
  await agent.fill(signIn.the("textbox", /^Username/), USER);
  await agent.act("fill", { selector: signIn.the("textbox", /^Password/), secret: "password" });
  const home = await agent.follow(signIn.the("button", "Sign in"));

  await mark("Add an article under Home");
  const kinds = await agent.follow(home.the("link", /Add child page/));
  const form = await agent.follow(kinds.the("link", "Article"));
  await mark("Give it a title and a date");
  await agent.fill(form.the("textbox", "Title*"), "The summer timetable");
  await agent.fill(form.the("textbox", "Published on*"), "2031-06-01");
  await agent.press("Tab");

  await mark("Upload a picture");
  const chooser = await agent.click(form.the("button", "Choose an image"));
  const tab = await agent.click(chooser.the("tab", "Upload"));
  const dusk = execFileSync("ffmpeg", `${DUSK} -f image2pipe -c:v png -`.split(" "));
  await agent.upload(tab.the("button", /^File/), "harbour-at-dusk.png", dusk);
  await agent.fill(tab.the("textbox", /^Title/), "The harbour at dusk");
  await agent.click(tab.the("button", "Upload"));

  await mark("Write the body");
  const body = form.the("region", "Body").the("textbox");
  await agent.scroll(body, 260);
  await agent.fill(body, BODY);
  await agent.act("select", { selector: body, words: "at dawn" });
  await agent.press("Control+b");

  await mark("Describe it for search engines");
  const promote = await agent.click(form.the("tab", "Promote"));
  await agent.fill(promote.the("textbox", /^Title tag/), "Ferry times for summer");
  await agent.fill(promote.the("textbox", /^Meta description/), "When the ferry leaves,\nand what you may bring.");
  await agent.check(promote.the("checkbox", /Show in menus/));

  await mark("Check its status");
  await agent.click(form.the("tab", "Content"));
  for (const name of ["Toggle status", "Toggle status"]) await agent.click(form.the("button", name));

  await mark("Read it through once more");
  for (const distance of [300, -300]) await agent.scroll(body, distance);

  await mark("Publish it");
  const published = await publish(agent, form);

  await mark("Add a line later");
  const again = await agent.follow(published.all("link", "Edit")[0]);
  const text = again.the("region", "Body").the("textbox");
  await agent.scroll(text, 260);
  await agent.click(text);
  await agent.press("Control+End");
  await agent.press("Enter");
  await agent.act("type_text", {
    text: "In July there is also a late boat, which leaves the south pier at ten and calls at every island.",
  });
  await agent.act("select", { selector: text, words: "late boat" });
  await agent.press("Control+i");
  await publish(agent, again);
  await mark("The article is live");
}
