// Small applications, with several views.
import { after, least, parts, pickDate, quoted, submit } from "./reading.js";

const minutes = (text) => parts(text, /(\d+)h (\d+)m/).reduce((hours, rest) => hours * 60 + Number(rest));
const price = (button) => Number(parts(button.name, /\$(\d+)/));

/** The offers of a page, each with the duration that stands before its button. */
function offers(view) {
  const durations = view.all("text", /\d+h \d+m/);
  return view.all("button", /^Book/).map((button, index) => ({
    button,
    cost: price(button),
    duration: minutes(durations[index].value),
  }));
}

/** The posts of a user, each as the lines from its byline on. */
const postsBy = (page, user) =>
  page.all("text", new RegExp(`${user.replaceAll(".", "\\.")}( \\d+h ago)?$`)).map((byline) => after(page, byline));
const icon = (lines, name) => lines.find(({ value }) => value.startsWith(`.${name.toLowerCase()}`));

export default {
  async "book-flight"(agent, page, task) {
    const [kind, from, to, date] = parts(task, /the (\w+) one-way flight from: (.*) to: (.*) on (.*)\./);
    for (const [label, place] of Object.entries({ "From:": from, "To:": to })) {
      await agent.type(page.the("textbox", label), /^[A-Z]{3}$/.test(place) ? `(${place})` : place);
      await agent.click(await agent.await(/listitem|clickable/, new RegExp(place.replace(/\W/g, "\\$&"))));
    }
    await pickDate(agent, page.all("textbox")[2], date);
    await agent.click(page.the("button", "Search"));
    const best = least(offers(await agent.see()), (offer) => (kind === "cheapest" ? offer.cost : offer.duration));
    await agent.click(best.button);
  },
  "buy-ticket"(agent, page, task) {
    const sign = /cheapest|shortest/.test(task) ? 1 : -1;
    return agent.click(least(offers(page), (offer) => sign * offer[/cost/.test(task) ? "cost" : "duration"]).button);
  },
  async "email-inbox"(agent, page, task) {
    const mail = page.the("clickable", new RegExp(`^${parts(task, /by (\S+) and/)[0]} `));
    const [button] = /trash|star/.exec(task.replace(/by \S+/, "").replace(/".*"/, "")) ?? [];
    if (button) return agent.click(icon(mail.lines, button));
    const [text] = quoted(task);
    await agent.click(mail);
    await agent.click(await agent.await("clickable", text ? "Reply" : "Forward"));
    const form = await agent.see();
    await agent.fill(form.the("textbox"), text ?? parts(task, /to (\S+)\.$/)[0]);
    await agent.click(form.the("clickable", /^#send/));
  },
  async "social-media"(agent, page, task) {
    const [post] = postsBy(page, parts(task, /(@\S+),/)[0]);
    const [action] = quoted(task);
    if (/^(Reply|Retweet|Like)$/.test(action)) return agent.click(icon(post, action));
    const menu = await agent.click(icon(post, "more"));
    await agent.click(menu.the("listitem", new RegExp(`^${action}`)));
  },
  async "social-media-all"(agent, page, task) {
    for (const post of postsBy(page, parts(task, /(@\S+) and/)[0])) await agent.click(icon(post, quoted(task)[0]));
    await submit(agent, page);
  },
  async "search-engine"(agent, page, task) {
    const index = parts(task, /the (\d)\w\w search/)[0] - 1;
    await agent.fill(page.the("textbox"), quoted(task)[0]);
    const results = await agent.click(page.the("button", "Search"));
    if (index >= 3) await agent.click(results.the("link", String(Math.floor(index / 3) + 1)));
    await agent.click((await agent.see()).all("link")[index % 3]);
  },
  async "phone-book"(agent, page, task) {
    const [name, detail] = parts(task, /Find (.*) in the .* their (\w+)/);
    let view = page;
    for (; view.the("heading").name !== name; view = await agent.see()) await agent.click(view.the("link", ">"));
    await agent.click(after(view, view.the("text", new RegExp(`^${detail}`, "i")))[0]);
  },
  async "order-food"(agent, page, task) {
    const [, count, kind] = /Order (\d) items that are (.*)/.exec(task) ?? [];
    const dishes = kind
      ? Array(Number(count)).fill(page.the("img", kind))
      : parts(task, /: (.*)/)[0]
          .split(/, +/)
          .map((name) => page.the("text", name.trim()));
    for (const dish of dishes) await agent.click(after(page, dish).find(({ name }) => name === "+"));
    await agent.click(page.the("button", "Order!"));
  },
  async terminal(agent, page, task) {
    const [ending] = /\.\S+$/.exec(task) ?? [];
    await agent.type(page.the("textbox"), "ls", { submit: true });
    const files = parts((await agent.see()).text, /user\$ ls (.*?) user\$/)[0].split(" ");
    const file = files.find((name) => (ending ? name.endsWith(ending) : !name.includes(".")));
    await agent.type(page.the("textbox"), `rm ${file}`, { submit: true });
  },
};
