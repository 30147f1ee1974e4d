// Signs in to Gitea and files an issue by snapshots and refs, then compares roles and names on its main pages.
import { Agent } from "./agent.js";
import { withOracle } from "./oracle.js";

const { GITEA_ORIGIN: origin, GITEA_USER: user, GITEA_PASSWORD: password } = process.env;
const repository = `${user}/notes`;
const PAGES = [
  ...["", user, "explore/repos", "repo/create", "user/settings", "user/settings/applications"],
  ...["", "/issues", "/labels", "/commits/branch/main", "/settings"].map((page) => repository + page),
];

async function fileIssue(agent) {
  const form = await agent.see();
  await agent.fill(form.the("textbox", "Title"), "Roof leaks");
  await agent.fill(form.the("textbox", "Leave a comment"), "Since **Monday**.");
  await agent.select(form.the("combobox", /Labels/), "urgent");
  await agent.press("Escape");
  await agent.click(form.the("button", "Create Issue"));
  await agent.await("heading", /Roof leaks/);
}

await withOracle(async (call, oracle) => {
  const agent = new Agent(call);
  const open = (page) => call("navigate", { url: `${origin}/${page}` }).then(() => oracle.compare());

  await open("user/login");
  const login = await agent.see();
  await agent.fill(login.the("textbox", /^Username/), user);
  await agent.fill(login.the("textbox", /^Password/), password, { submit: true });
  await agent.await("link", "Milestones");

  await open(`${repository}/issues/new`);
  await fileIssue(agent).catch((error) => {
    console.log(agent.log.join("\n"), error);
    process.exitCode = 1;
  });
  await oracle.compare();

  for (const page of PAGES) await open(page);
  oracle.report("Gitea", 0.99);
});
