import { says } from "../agent.js";

const TIDES = "hour,metres\n0,1.2\n3,3.4\n6,4.9\n9,2.8\n";
const CODE =
  'import csv\nrows = list(csv.DictReader(open("tides.csv")))\nprint("High water:", max(float(row["metres"]) for row in rows))';

export default async function take(agent, mark) {
  const signIn = await agent.open("/login");
  await agent.call("start_recording", { name: "Your first notebook in JupyterLab" });
  await mark("Sign in");
  await agent.act("fill", { selector: signIn.the("textbox"), secret: "password" });
  await agent.click(signIn.the("button", "Log in"));
  const launcher = await agent.startedAt("Markdown File");
  await agent.click(await agent.await("button", "No"));

  await mark("Upload the data");
  says(await agent.upload(launcher.the("button", "Upload Files"), "tides.csv", TIDES), /tides/);
  await mark("Start a notebook");
  const again = await agent.click(launcher.the("button", /^New Launcher/));
  await agent.click(again.the("button", /^Python 3/));
  await agent.waitFor("| Idle");

  await mark("Write a cell and run it");
  await agent.fill((await agent.lookFor("textbox")).all("textbox").at(-1), CODE);
  says(await agent.press("Shift+Enter"), /High water: 4.9/);
  await mark("Add a note in Markdown");
  await agent.select((await agent.lookFor("combobox")).the("combobox", /[Cc]ell type/), "Markdown");
  await agent.fill((await agent.lookFor("textbox")).all("textbox").at(-1), "## Findings\nThe tide peaks at **six**.");
  await agent.press("Shift+Enter");

  await mark("Save it under a name");
  const dialog = await agent.press("Control+s");
  await agent.fill(dialog.the("textbox"), "high-water.ipynb", { submit: true });
  await mark("The notebook is saved beside its data");
}
