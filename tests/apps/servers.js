// Starts the apps on loopback, each in a folder of its own, and reads what they have stored.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const TOOLS = fileURLToPath(new URL("../../.tools/apps", import.meta.url));
const SITES = fileURLToPath(new URL("sites", import.meta.url));
const PYTHON = join(TOOLS, "python/bin/python");
const START_TIMEOUT_MS = 120000;

export const [USER, PASSWORD] = ["Admin", "correct-horse-battery"];

/** @type {import("node:child_process").ChildProcess[]} */
const running = [];

export function stopServers() {
  for (const child of running.splice(0)) if (child.exitCode === null) process.kill(-child.pid, "SIGTERM");
}

async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** `$PORT` in the command stands for a free port. Returns the server's origin once it answers.
 * @param {string} folder @param {string[]} command @param {object} [env] */
async function launch(folder, command, env, port) {
  port ??= await freePort();
  const [program, ...args] = command.map((word) => word.replace("$PORT", port));
  const child = spawn(program, args, {
    cwd: folder,
    env: { ...process.env, HOME: folder, ...env },
    detached: true,
    stdio: "ignore",
  });
  running.push(child);
  const [origin, deadline] = [`http://127.0.0.1:${port}`, Date.now() + START_TIMEOUT_MS];
  while (!(await fetch(origin, { redirect: "manual" }).catch(() => null))) {
    if (child.exitCode !== null || Date.now() > deadline) throw new Error(`${command.join(" ")} did not start`);
    await pause(200);
  }
  return origin;
}

/** @param {string} database @returns {(query: string) => any[][]} */
function rowsOf(database) {
  const script =
    "import json, sqlite3, sys; print(json.dumps(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall()))";
  return (query) => JSON.parse(execFileSync(PYTHON, ["-c", script, database, query], { encoding: "utf8" }));
}

/** The Python of the release that `./x apps` uses, or of an older one such as `Django-3.2`. @param {string} [release] */
const pythonOf = (release) => (release ? join(TOOLS, "releases", release, "bin/python") : PYTHON);

/** @param {string} folder @param {string} python @param {string[][]} preparations */
async function djangoSite(folder, python, preparations) {
  const env = { ...process.env, DJANGO_SUPERUSER_PASSWORD: PASSWORD };
  for (const args of [
    ...preparations,
    ["createsuperuser", "--noinput", "--username", USER, "--email", "a@example.com"],
  ])
    execFileSync(python, ["manage.py", ...args], { cwd: folder, env });
  const origin = await launch(folder, [python, "manage.py", "runserver", "--noreload", "127.0.0.1:$PORT"]);
  return { origin, rows: rowsOf(join(folder, "db.sqlite3")) };
}

/** A page of `sites/pages`, behind a server that keeps what the page saves. @param {string} name */
const bundledPage = (name) => async (/** @type {string} */ folder) => {
  const define = { "process.env.NODE_ENV": '"production"' };
  await build({
    entryPoints: [join(SITES, "pages", name)],
    outfile: join(folder, "page.js"),
    bundle: true,
    jsx: "automatic",
    define,
  });
  const html = `<!doctype html><meta charset="utf-8"><title>${name}</title><link rel="icon" href="data:,">
    <main style="max-width: 600px; font-family: sans-serif"></main><script src="page.js"></script>`;
  const saved = [];
  const server = createServer(async (request, response) => {
    if (request.method === "POST") saved.push(JSON.parse(Buffer.concat(await request.toArray()).toString()));
    const isScript = extname(request.url) === ".js";
    response.writeHead(200, { "content-type": isScript ? "text/javascript" : "text/html" });
    response.end(isScript ? readFileSync(join(folder, "page.js")) : html);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { origin: `http://127.0.0.1:${server.address().port}`, saved };
};

/** By app: starts it in an empty folder. @type {Record<string, (folder: string, release?: string) => Promise<object>>} */
export const SERVERS = {
  django(folder, release) {
    cpSync(join(SITES, "django"), folder, { recursive: true });
    writeFileSync(
      join(folder, "manage.py"),
      'import os; os.environ["DJANGO_SETTINGS_MODULE"] = "settings"; import django.__main__ as main; main.management.execute_from_command_line()',
    );
    return djangoSite(folder, pythonOf(release), [
      ["migrate", "--run-syncdb"],
      ["shell", "--command", "import seed"],
    ]);
  },
  wagtail(folder, release) {
    cpSync(release ? join(TOOLS, "releases", release, "site") : join(TOOLS, "wagtail"), folder, { recursive: true });
    return djangoSite(folder, pythonOf(release), []);
  },
  async jupyterlab(folder, release) {
    mkdirSync(join(folder, "work"));
    const offline = [
      "--LabApp.news_url=None",
      "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
      "--LabApp.extension_manager=readonly",
    ];
    const flags = [
      "--no-browser",
      "--allow-root",
      "--ip=127.0.0.1",
      "--port=$PORT",
      `--IdentityProvider.token=${PASSWORD}`,
    ];
    return {
      origin: await launch(join(folder, "work"), [pythonOf(release), "-m", "jupyterlab", ...flags, ...offline], {
        HOME: folder,
        SHELL: "/bin/sh",
      }),
    };
  },
  async streamlit(folder) {
    const flags = [
      "--server.headless=true",
      "--server.address=127.0.0.1",
      "--server.port=$PORT",
      "--browser.gatherUsageStats=false",
    ];
    cpSync(join(SITES, "streamlit_app.py"), join(folder, "app.py"));
    return {
      origin: await launch(folder, [
        PYTHON,
        "-m",
        "streamlit",
        "run",
        "app.py",
        "--server.fileWatcherType=none",
        ...flags,
      ]),
    };
  },
  aggrid: bundledPage("aggrid.js"),
  antd: bundledPage("antd.jsx"),
  async mediawiki(folder) {
    const [root, port] = [join(TOOLS, "mediawiki/usr/share/mediawiki"), await freePort()];
    const site = ["--server", `http://127.0.0.1:${port}`, "--scriptpath", "", "--confpath", folder, "--pass", PASSWORD];
    const parts = [
      "--dbtype",
      "sqlite",
      "--dbpath",
      folder,
      "--skins",
      "Vector",
      "--extensions",
      "VisualEditor,WikiEditor",
    ];
    execFileSync("php", [join(root, "maintenance/install.php"), ...site, ...parts, "Wiki", USER]);
    const settings = `$wgEnableUploads = true; $wgUploadDirectory = __DIR__ . "/images"; $wgPingback = false;
      $wgCacheDirectory = __DIR__ . "/cache"; $wgVisualEditorShowBetaWelcome = false;`;
    writeFileSync(join(folder, "LocalSettings.php"), settings, { flag: "a" });
    // The visual editor makes the server call itself.
    const env = { MW_CONFIG_FILE: join(folder, "LocalSettings.php"), PHP_CLI_SERVER_WORKERS: "4" };
    return {
      origin: await launch(
        folder,
        ["php", "-d", "opcache.enable_cli=1", "-S", "127.0.0.1:$PORT", "-t", root],
        env,
        port,
      ),
    };
  },
  async codeserver(folder) {
    mkdirSync(join(folder, "project"));
    const quiet = [
      "--disable-telemetry",
      "--disable-update-check",
      "--disable-workspace-trust",
      "--disable-getting-started-override",
    ];
    const bin = join(TOOLS, "code-server/bin");
    const env = { PATH: `${bin}:${process.env.PATH}`, PASSWORD, SHELL: "/bin/sh", EXTENSIONS_GALLERY: "{}" };
    return {
      origin: await launch(folder, [join(bin, "code-server"), "--bind-addr=127.0.0.1:$PORT", ...quiet, "project"], env),
    };
  },
  lists: bundledPage("lists.jsx"),
};
