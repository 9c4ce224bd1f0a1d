// Loaded into each Node process. In Jest or Vitest it asks for their JSON report, and passes that on to Hornet.
"use strict";
const fs = require("fs");
const os = require("os");
const path = require("path");
const send = require("./send.cjs");

const PROGRAMS = [
  ["jest", /\/(jest(-cli)?\/bin\/jest\.js|react-scripts\/scripts\/test\.js)$/],
  ["vitest", /\/vitest\/vitest\.mjs$/],
];
const RUNS_NO_TESTS = /^(bench|list|init|--listTests|--showConfig|--version|--help|--clearCache)$/;

function runnerName() {
  if (!process.env.HORNET_WATCH_TESTS || !fs.existsSync(process.argv[1] || "")) return undefined;
  const script = fs.realpathSync(process.argv[1]);
  const found = PROGRAMS.find(([, pattern]) => pattern.test(script));
  return found && found[0];
}

function withoutBail(words) {
  const isBail = (word) => /^(-b|--bail)(=.*)?$/.test(word || "");
  return words.filter((word, at) => !isBail(word) && !(/^\d+$/.test(word) && isBail(words[at - 1])));
}

function flags(runner, words, file) {
  if (runner === "jest") return ["--bail=0", "--json", `--outputFile=${file}`];
  const own = words.some((word) => word.startsWith("--reporter")) ? [] : ["--reporter=default"];
  return ["--bail=0", ...own, "--reporter=json", `--outputFile.json=${file}`];
}

// Both runners add up the files that they are given, so this never leaves out one that is wanted.
function selection(runner, words) {
  if (words.some((word) => /^(related|--(findRelatedTests|runTestsByPath))$/.test(word))) return [];
  const files = JSON.parse(process.env.HORNET_SELECT_FILES || "[]");
  const paths = files.map((file) => path.join(process.env.HORNET_ROOT, file));
  return runner === "jest" ? paths.map((each) => each.replace(/[^\w/-]/g, "\\$&")) : paths;
}

function watch(runner) {
  const words = withoutBail(process.argv.slice(2));
  if (words.some((word) => RUNS_NO_TESTS.test(word) || /^--outputFile(\.json)?(=|$)/.test(word))) return;
  delete process.env.HORNET_WATCH_TESTS; // only the outermost runner reports
  const file = path.join(os.tmpdir(), `hornet-${runner}-${process.pid}.json`);
  const added = flags(runner, words, file);
  const selected = selection(runner, words);
  if (selected.length) {
    send({ partial: true });
    added.push("--passWithNoTests=true", ...selected);
  }
  const passOn = () => {
    if (!fs.existsSync(file)) return;
    for (const result of JSON.parse(fs.readFileSync(file, "utf8")).testResults) send({ from: runner, ...result });
    fs.unlinkSync(file);
  };
  if (process.env.HORNET_SCREEN_PIPES) added.push(...require("./staying.cjs").stay(runner, passOn));
  words.splice(words.includes("--") ? words.indexOf("--") : words.length, 0, ...added);
  process.argv.splice(2, Infinity, ...words);
  process.on("exit", passOn);
}

const runner = runnerName();
if (runner) watch(runner);
