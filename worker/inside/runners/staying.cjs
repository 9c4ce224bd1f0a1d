// Keeps Jest or Vitest running from one version of a file to the next, for screen_node.py. Starting takes them longest.
"use strict";
const fs = require("fs");
const { pathToFileURL } = require("url");
const onLoad = require("./on_load.cjs");

const pipes = process.env.HORNET_SCREEN_PIPES;
let passOn;

async function forEachVersion(run) {
  for (;;) {
    await run();
    passOn();
    fs.writeFileSync(`${pipes}/done`, "\n");
    const next = fs.openSync(`${pipes}/next`, "r");
    fs.readSync(next, Buffer.alloc(1));
    fs.closeSync(next);
  }
}

function stayingJest(core) {
  const runCLI = (options, projects) => {
    // Such tests leave things open, like a port, that the next version would need.
    if (options.forceExit) return core.runCLI(options, projects);
    const inOneProcess = { ...options, runInBand: true, maxWorkers: undefined, collectCoverage: false, coverage: false };
    return forEachVersion(() => core.runCLI({ ...inOneProcess }, projects));
  };
  return { ...core, runCLI };
}

// Vite will not read a file outside the project, and leaves a data URL to Node.
function reporterForVitest() {
  const code = `export { default } from "${pathToFileURL(`${__dirname}/staying_vitest.mjs`)}";`;
  return `data:text/javascript,${encodeURIComponent(code)}`;
}

// Gives the flags that the runner needs. `report` passes the results of one run on to Hornet.
function stay(runner, report) {
  passOn = report;
  if (runner === "vitest") return [`--reporter=${reporterForVitest()}`];
  onLoad(/^@jest\/core$/, stayingJest);
  return [];
}

module.exports = { stay, forEachVersion };
