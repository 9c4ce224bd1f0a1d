// One version of a JavaScript project. `sides.py` says what it is asked.
// A thread makes the calls, so that this one can stop a call that hangs.
"use strict";
const readline = require("readline");
const { Worker } = require("worker_threads");

const LOAD_SECONDS = 20;
const LEAST_SECONDS = 0.1; // the collector and the compiler count too
const [folder, version, root] = process.argv.slice(2);
const reply = (answer) => process.stdout.write(`${JSON.stringify(answer)}\n`);
const busySeconds = () => process.cpuUsage().user / 1e6;

function start() {
  const options = { workerData: { folder, version, root }, resourceLimits: { maxOldGenerationSizeMb: 512 } };
  return new Worker(`${__dirname}/calling.mjs`, options).on("error", () => {});
}

// Gives the state of a call that did not come to an end, or nothing.
function carryOut(thread, order) {
  return new Promise((resolve) => {
    let limits;
    const allow = (seconds) => (limits = [busySeconds() + seconds, process.uptime() + 6 * seconds + 0.5]);
    const watch = setInterval(() => (busySeconds() > limits[0] || process.uptime() > limits[1]) && end("hangs"), 20);
    const end = (state) => {
      clearInterval(watch);
      thread.removeAllListeners("message").removeAllListeners("exit");
      resolve(state);
    };
    thread.on("exit", () => end("exhausted"));
    thread.on("message", ({ answer, isLast }) => {
      allow(Math.max(order.seconds, LEAST_SECONDS));
      if (answer !== undefined) reply(answer);
      if (isLast) end();
    });
    allow(LOAD_SECONDS);
    thread.postMessage(order);
  });
}

async function serve() {
  let thread = start();
  for await (const line of readline.createInterface({ input: process.stdin })) {
    const order = JSON.parse(line);
    const state = await carryOut(thread, order);
    if (!state) continue;
    if (!order.run) break;
    reply({ state, seen: { result: state === "hangs" ? "hangs" : "runs out of memory" } });
    reply({ end: 0 });
    thread.terminate();
    thread = start();
  }
  process.exit();
}

serve();
