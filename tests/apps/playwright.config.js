// Runs exported flows in the Chromium that tabwright uses, which can reach only loopback.
import { execSync } from "node:child_process";

const executablePath =
  process.env.TABWRIGHT_CHROME ?? execSync("command -v chromium || command -v google-chrome").toString().trim();

export default {
  testDir: ".",
  timeout: 120000,
  expect: { timeout: 10000 },
  workers: 1,
  use: {
    actionTimeout: 10000,
    storageState: process.env.STORAGE_STATE && JSON.parse(process.env.STORAGE_STATE),
    launchOptions: { executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"] },
  },
};
