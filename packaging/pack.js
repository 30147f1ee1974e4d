// Packs a binary for this platform into target/dist/: its npm package, the npm package that runs it, and an MCPB bundle.
// Usage: pack.js BINARY
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64"];
const here = dirname(fileURLToPath(import.meta.url));
const [root, binary] = [dirname(here), resolve(process.argv[2])];
const dist = join(root, "target/dist");
const platform = `${process.platform}-${process.arch}`;
const registryEntry = JSON.parse(readFileSync(join(root, "server.json"), "utf8"));
const version = execFileSync(binary, ["--version"], { encoding: "utf8" }).trim().replace("tabwright ", "");
const about = {
  version,
  description: registryEntry.description,
  license: "MIT",
  repository: { type: "git", url: `git+${registryEntry.repository.url}.git` },
};
const withBinary = {
  "bin/tabwright": binary,
  LICENSE: "LICENSE",
  "Inter-LICENSE.txt": "crates/recorder/assets/Inter-LICENSE.txt",
  "installing.md": "docs/installing.md",
};

/** Lays a package's files out in a folder, and runs the program that packs it there.
 * @param {Record<string, string>} files Each file's source, by its name in the package.
 * @param {string} manifestName @param {object} manifest @param {string[]} command */
function pack(files, manifestName, manifest, [program, ...args]) {
  const folder = join(dist, "unpacked");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(join(folder, "bin"), { recursive: true });
  for (const [name, source] of Object.entries(files)) copyFileSync(resolve(root, source), join(folder, name));
  writeFileSync(join(folder, manifestName), `${JSON.stringify(manifest, null, 2)}\n`);
  execFileSync(program, args, { cwd: folder, stdio: ["ignore", "ignore", "inherit"] });
  rmSync(folder, { recursive: true });
}

const npmPack = ["npm", "pack", "--silent", "--pack-destination", dist];
const runsOn = {
  os: [process.platform],
  cpu: [process.arch],
  ...(process.platform === "linux" && { libc: ["glibc"] }),
};
pack(
  withBinary,
  "package.json",
  { name: `tabwright-${platform}`, ...about, ...runsOn, preferUnplugged: true },
  npmPack,
);

pack(
  { "bin/tabwright.js": "packaging/npm/tabwright.js", LICENSE: "LICENSE", "README.md": "README.md" },
  "package.json",
  {
    name: "tabwright",
    ...about,
    mcpName: registryEntry.name,
    type: "module",
    bin: { tabwright: "bin/tabwright.js" },
    engines: { node: ">=18" },
    optionalDependencies: Object.fromEntries(PLATFORMS.map((each) => [`tabwright-${each}`, version])),
  },
  npmPack,
);

pack(
  withBinary,
  "manifest.json",
  {
    manifest_version: "0.3",
    name: "tabwright",
    ...about,
    author: { name: "The tabwright authors" },
    server: {
      type: "binary",
      entry_point: "bin/tabwright",
      mcp_config: { command: "${__dirname}/bin/tabwright", args: ["mcp"] },
    },
    tools_generated: true,
    compatibility: { platforms: [process.platform] },
  },
  [join(here, "node_modules/.bin/mcpb"), "pack", ".", join(dist, `tabwright-${version}-${platform}.mcpb`)],
);
console.log(`pack: wrote the npm packages and the bundle of ${version} for ${platform} to target/dist/`);
