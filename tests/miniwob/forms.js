// Fields, pickers and editors.
import { after, parts, pickDate, quoted, slideTo, submit } from "./reading.js";

/** A solution that works out one answer and puts it in the last field. */
const answer = (work) => async (agent, page, task) => {
  await agent.fill(page.all(/textbox|spinbutton/).at(-1), work(task, page));
  await submit(agent, page);
};

async function choose(agent, page, task) {
  await agent.select(page.the(/combobox|listbox/), ...parts(task, /^Select (.*) from the/)[0].split(", "));
  await submit(agent, page);
}

async function searchMovies(agent, page, task) {
  const [genre, director, year] = parts(task, /for (.*) movies directed by (.*) from year (\d+)/);
  // One layout puts each label after its field.
  const labels = after(page, page.lines[0]).filter(({ value }) => /Genre|Director|Year|Date/.test(value));
  for (const [index, field] of page.all("textbox").entries()) {
    const { value } = labels[index];
    await agent.fill(field, /Genre/.test(value) ? genre : /Director/.test(value) ? director : year);
  }
  await agent.click(page.all(/button|clickable/).at(-1));
}

const COLOURS =
  "black 000000 white FFFFFF aqua 00FFFF blue 0000FF gray 808080 green 008000 lime 00FF00 maroon 800000 navy 000080 " +
  "olive 808000 purple 800080 red FF0000 silver C0C0C0 teal 008080 yellow FFFF00 pink FFC0CB magenta FF00FF " +
  "gold FFD700 orange FFA500";

export default {
  "enter-text-2": answer((task) => quoted(task)[0][/lower/.test(task) ? "toLowerCase" : "toUpperCase"]()),
  "enter-date": answer((task) => parts(task, /(\d+\/\d+\/\d+)/)[0].replace(/(.*)\/(.*)\/(.*)/, "$3-$1-$2")),
  "enter-time": answer((task) => new Date(`1 Jan 2000 ${parts(task, /(\d+:\d+\s.M)/)}`).toTimeString().slice(0, 5)),
  "use-spinner": answer((task) => parts(task, /(-?\d+)/)[0]),
  "text-transform": answer((_, page) => page.lines[1].value.replaceAll(" ", "")),
  "scroll-text": answer((_, page) => page.the("textbox").value.trim().split(" ").at(-1).replace(".", "")),
  "read-table": answer((task, page) => after(page, page.the("cell", parts(task, /of (.*) into/)[0]))[0].value),
  "find-word": answer((task, page) => {
    const position = /last word/.test(task) ? 0 : Number(/\d+/.exec(task) ?? 1);
    return page
      .the("paragraph")
      .value.split(" ")
      .at(position - 1)
      .replace(/\W/g, "");
  }),
  "simple-algebra": answer((_, page) => {
    const [left, sign, right, result] = parts(page.lines[1].value, /(\S+) ([-+]) (\S+) = (\S+)/);
    if (sign === "+") return result - (left === "x" ? right : left);
    return left === "x" ? Number(result) + Number(right) : left - result;
  }),
  "choose-list": choose,
  "click-scroll-list": choose,
  "multi-layouts": searchMovies,

  async "use-colorwheel"(agent, page, task) {
    await agent.fill(page.the("textbox"), parts(COLOURS, new RegExp(`${parts(task, /Select (\w+)/)} (\\w+)`)));
    await submit(agent, page);
  },
  async "enter-password"(agent, page, task) {
    for (const field of page.all("textbox")) await agent.fill(field, quoted(task)[0]);
    await submit(agent, page);
  },
  async "login-user-popup"(agent, page, task) {
    for (const [index, field] of page.all("textbox").entries()) {
      const [cancel] = (await agent.click(field)).all("button", "Cancel");
      if (cancel) await agent.click(cancel);
      await agent.fill(field, quoted(task)[index]);
    }
    await agent.click(page.the("button", "OK"));
  },
  async "copy-paste"(agent, page) {
    const fields = page.all("textbox");
    await agent.click(fields.find((field) => field.value));
    for (const key of ["Mod+a", "Mod+c"]) await agent.press(key);
    await agent.click(fields.find((field) => !field.value));
    await agent.press("Mod+v");
    await submit(agent, page);
  },
  async "use-autocomplete"(agent, page, task) {
    const [start, end = ""] = quoted(task);
    await agent.type(page.the("textbox"), start);
    await agent.click(
      await agent.await(/listitem|clickable/, new RegExp(`^${start}(.*)(?<=${end.replace(/\W/g, "\\$&")})$`)),
    );
    await submit(agent, page);
  },
  async "choose-date"(agent, page, task) {
    await pickDate(agent, page.the("textbox"), parts(task, /Select (\S+)/)[0]);
    await submit(agent, page);
  },
  async "use-slider"(agent, page, task) {
    await slideTo(agent, page.the("clickable", /handle/), Number(/-?\d+/.exec(task)));
    await submit(agent, page);
  },
  async "form-sequence-2"(agent, page, task) {
    const [radio, number, box] = parts(task, /(\d)\w\w radio.*"(.*)".*(\d)\w\w textbox/);
    await agent.check(page.all("radio")[radio - 1]);
    await agent.fill(page.all("textbox")[box - 1], number);
    await submit(agent, page);
  },
  async "form-sequence-3"(agent, page, task) {
    // A drawn list stands in for the native one, and `select` on that would leave it open over the buttons.
    const list = await agent.click(page.all("clickable", "▾").at(-1));
    await agent.click(list.the("listitem", parts(task, /Choose (.*) from/)[0]));
    await agent.click(page.the("button", quoted(task)[0]));
  },
  async "guess-number"(agent, page) {
    for (let [low, high] = [0, 9]; low <= high;) {
      const guess = (low + high) >> 1;
      await agent.fill(page.the("spinbutton"), guess);
      const { text } = await submit(agent, page);
      if (/higher/.test(text)) low = guess + 1;
      else if (/lower/.test(text)) high = guess - 1;
      else return;
    }
  },
  async "sign-agreement"(agent, page, task) {
    const [name, button = "Cancel"] = quoted(task);
    if (name) {
      await agent.scroll(page.the("textbox"), 10_000);
      await agent.fill(page.the("textbox", "Name"), name);
    }
    await agent.click(page.the("button", button));
  },
  async "text-editor"(agent, page, task) {
    const editor = page.the("textbox");
    const [word] = /the text (\S+) the/.exec(task.replace("the text editor", ""))?.slice(1) ?? [];
    await agent.click(editor);
    if (word) {
      await agent.press("Mod+Home");
      const start = ` ${editor.value} `.indexOf(` ${word} `);
      for (let at = 0; at < start + word.length; at++)
        await agent.press(at < start ? "ArrowRight" : "Shift+ArrowRight");
    } else await agent.press("Mod+a");
    // Quill notes the selection 100 ms after a key, and shows no sign of it.
    await new Promise((resolve) => setTimeout(resolve, 200));
    const [, style] = /style (bold|italic|underline)/.exec(task) ?? [];
    if (style) await agent.click(page.the("button", new RegExp(style)));
    else {
      await agent.click(page.the("clickable", /picker/));
      const swatch = ["red", "orange", "yellow", "green", "blue", "purple"].indexOf(parts(task, /color (\w+)/)[0]);
      await agent.click((await agent.see()).all("clickable", /^background-color/)[swatch]);
    }
    await submit(agent, page);
  },
};
