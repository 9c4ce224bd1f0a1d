// Loaded into each Node process while Hornet looks for a fault. Where tests run, it reports the lines that each runs.
"use strict";
const vm = require("vm");
const onLoad = require("./on_load.cjs");
const send = require("./send.cjs");
const Counters = require("./v8_lines.cjs");

const { failing_files: failingFiles, seconds } = JSON.parse(process.env.HORNET_NODE_COVERAGE ?? "{}");
const { uptime } = process; // Tests fake the clocks.
let counters, current;

// What ran until now belongs to the last test entered. Without titles, it belongs to the file.
function enter(file, titles = []) {
  try {
    counters ??= new Counters();
    if (current) {
      const ran = counters.take();
      if (Object.keys(ran).length) send({ ...current, ran });
    }
    const isWanted = uptime() < seconds || failingFiles.some((name) => file.endsWith(`/${name}`));
    current = isWanted ? { covered_in: file, title: titles.join(" > ") } : undefined;
  } catch {} // Whatever a test has done to Node, it goes on.
}

function followNode() {
  const file = process.argv[1];
  const running = [];
  const resume = () => enter(file, running.slice(-1));
  // A hook in a plain script would make it a file of tests, with none in it.
  if (require("fs").readFileSync(file, "utf8").includes("node:test")) {
    const { beforeEach, afterEach } = require("node:test");
    beforeEach((test) => {
      running.push(test.fullName ?? test.name);
      resume();
    });
    afterEach((test) => {
      running.splice(running.lastIndexOf(test.fullName ?? test.name), 1);
      resume();
    });
  }
  resume();
  process.on("exit", resume);
}

function titlesInJest(test) {
  return test.parent ? [...titlesInJest(test.parent), test.name] : [];
}

function followedByJest(exported) {
  const run = exported.default ?? exported;
  return async (globalConfig, config, environment, runtime, file, ...others) => {
    const own = environment.handleTestEvent?.bind(environment);
    environment.handleTestEvent = (event, state) => {
      if (event.name === "test_start") enter(file, titlesInJest(event.test));
      if (event.name === "test_done") enter(file);
      return own?.(event, state);
    };
    enter(file);
    try {
      return await run(globalConfig, config, environment, runtime, file, ...others);
    } finally {
      enter(file);
    }
  };
}

function titlesInVitest(task) {
  return task && !task.filepath ? [...titlesInVitest(task.suite), task.name] : [];
}

const followed = new WeakSet();

// Its worker keeps the running test in `current`.
function followVitest(worker) {
  if (!worker || followed.has(worker)) return;
  followed.add(worker);
  let task = worker.current;
  Object.defineProperty(worker, "current", {
    get: () => task,
    set(next) {
      task = next;
      enter(worker.filepath, titlesInVitest(task));
    },
  });
  enter(worker.filepath ?? "");
}

// Vitest runs each module of the project through this, except in its `vm` pools.
const { runInThisContext } = vm;
vm.runInThisContext = (...given) => {
  followVitest(globalThis.__vitest_worker__);
  return runInThisContext(...given);
};
onLoad(/\/jest-circus\/(build\/)?runner\.js$/, followedByJest);
if (failingFiles && process.env.NODE_TEST_CONTEXT && require("worker_threads").isMainThread) {
  delete process.env.HORNET_NODE_COVERAGE; // A program that a test starts is no file of tests.
  followNode();
}
