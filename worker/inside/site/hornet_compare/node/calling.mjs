// Carries out the orders of `side.cjs`. Besides those that `sides.py` lists, there are
//   {"evaluate": [code]}   which gives, for each list of arguments in brackets, its `Value`s or null
// `load` also gives {"exports", "unloaded"}, and `describe` is answered by `javascript.py`.
import fs from "node:fs";
import vm from "node:vm";
import { parentPort, workerData } from "node:worker_threads";
import { isolate, isolation, settled } from "./isolation.mjs";
import { Loader } from "./loading.mjs";
import { argumentsOf, captured, shown } from "./values.cjs";

const { folder, version, root } = workerData;
const request = JSON.parse(fs.readFileSync(`${folder}/request.json`, "utf8"));
const loader = new Loader(root, request.tracing[version], folder);
const monotonic = process.uptime;
const send = (answer, isLast = true) => parentPort.postMessage({ answer, isLast });
const ABSENT = Symbol();
const ENGINE_STATES = { TypeError: "misused", ReferenceError: "misused", RangeError: "exhausted", SyntaxError: "crashed", URIError: "crashed" };

let exported = new Map(); // by `path:name`
let [lines, steps, previous] = [new Set(), new Set(), 0];
globalThis.__hornet = globalThis.__hornetEnter = (step, value) => {
  lines.add(step);
  steps.add(step * 1000 + previous);
  previous = step % 1000;
  return value;
};

// Afresh for each order, so that what the calls leave in the project's variables ends with it.
async function load() {
  const unloaded = [];
  loader.forget();
  exported = new Map();
  for (const { path } of request[version].files) {
    isolation.reset(request.now, 0);
    try {
      const { exports } = await loader.load(path);
      if (isolation.hadEffect) throw ABSENT;
      const main = exports.default ?? exports;
      for (const owner of [main, exports].filter((each) => Object(each) === each && !Array.isArray(each))) {
        for (const [name, value] of Object.entries(owner)) exported.set(`${path}:${name}`, [value, owner]);
      }
      if (typeof main !== "object" || Array.isArray(main)) exported.set(`${path}:default`, [main]);
      else exported.delete(`${path}:default`);
    } catch {
      unloaded.push(path);
    }
  }
  return unloaded;
}

function find(name) {
  const [, path, short] = name.match(/^(.*?):(.*)$/s);
  const found = exported.get(name) ?? exported.get(`${request[version].moved[name] ?? path}:${short}`);
  if (!found) throw ABSENT;
  return found;
}

// The number of a function's first step, 0 for one of another file or a class, or null for data.
function stepOf(value) {
  if (typeof value !== "function") return null;
  const source = Function.prototype.toString.call(value);
  return source.startsWith("class") ? 0 : Number(source.match(/__hornetEnter\((\d+)/)?.[1] ?? 0);
}

async function make([kind, name, parts], trial) {
  if (kind === "import") return undefined;
  if (kind === "then") {
    for (const part of parts.slice(0, -1)) await make(part, trial);
    return make(parts.at(-1), trial);
  }
  const [value, owner] = find(name);
  const [, file, short] = name.match(/([^/]*)\.\w+:(.*)$/s);
  const label = short === "default" ? value?.name || file : short;
  trial.given = argumentsOf(parts);
  trial.code.push(kind === "name" ? label : `${label}(${trial.given.map((each) => shown(each, true)).join(", ")})`);
  if (kind === "name") return value;
  const result = await value.apply(owner, trial.given);
  if (!/^\[object .*(Generator|Iterator)\]$/.test(Object.prototype.toString.call(result))) return result;
  const items = [];
  for await (const item of result) if (items.push(item) >= 60) break;
  return items;
}

// The engine's own errors are told from the project's by what stands where they were made.
function stateOf(error) {
  if (error === ABSENT) return "absent";
  const state = ENGINE_STATES[error?.constructor?.name];
  return !state || /^(new \w*Error|\w*Error\()/.test(loader.codeAtTopOf(error.stack)) ? "raised" : state;
}

async function outcome(call, seed) {
  const [trial, seen, started] = [{ code: [], given: [] }, {}, process.cpuUsage()];
  let state = "returned";
  isolation.reset(request.now, seed);
  [lines, steps, previous] = [new Set(), new Set(), 0];
  try {
    seen.result = shown(await settled(make(call, trial)));
  } catch (error) {
    state = stateOf(error);
    seen.result = `throws ${error instanceof Error ? error.constructor.name : typeof error}`;
  }
  seen.output = JSON.stringify(isolation.output);
  trial.given.forEach((value, at) => (seen[`argument ${at + 1}`] = shown(value)));
  if (isolation.hadEffect) state = "unfit";
  const seconds = process.cpuUsage(started).user / 1e6;
  return { state, seen, lines: [...lines], steps: [...steps], seconds, code: trial.code.join("; ") };
}

function evaluated(code, context) {
  try {
    return vm.runInContext(`((...given) => given)${code}`, context, { timeout: 200 }).map((each) => captured(each));
  } catch {
    return null;
  }
}

parentPort.on("message", async (order) => {
  if (order.evaluate) {
    const context = vm.createContext();
    return send(order.evaluate.map((code) => evaluated(code, context)));
  }
  const unloaded = await load();
  if (order.load) {
    const exports = [...exported].map(([name, [value]]) => [name, stepOf(value), typeof value === "function" ? value.name : ""]);
    // A step that only loading has run is not compared by that.
    return send({ lines: [], exports, unloaded });
  }
  send(undefined, false);
  const deadline = monotonic() + order.within;
  for (const call of order.run) if (monotonic() < deadline) send(await outcome(call, order.seed), false);
  send({ end: 0 });
});
isolate();
