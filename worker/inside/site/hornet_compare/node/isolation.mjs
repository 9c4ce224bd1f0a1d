// Keeps a made-up call from doing harm, and from depending on when it is made.
import { createRequire, syncBuiltinESMExports } from "node:module";

const require = createRequire(import.meta.url);
const fs = require("fs");
const WRITES = /^(append|l?chmod|l?chown|copy|cp|createWrite|f?truncate|link|mk|rename|rm|symlink|unlink|l?utimes|write)/;
const { setImmediate, setTimeout: realTimeout } = globalThis;
let [now, random, timers, isAllowed] = [0, 0, [], false];

export const isolation = {
  reset(seconds, seed) {
    [now, random, timers] = [Math.round(seconds * 1000), seed + 1, []];
    Object.assign(this, { hadEffect: false, output: "" });
  },
  allowing(work) {
    isAllowed = true;
    try {
      return work();
    } finally {
      isAllowed = false;
    }
  },
};

// The project's code may catch the error, so the attempt is noted too.
function forbid(owner, names, isEffect = () => true) {
  for (const name of Object.keys(owner).filter((each) => names.test(each) && typeof owner[each] === "function")) {
    const check = (given) => {
      if (isAllowed || !isEffect(...given)) return given;
      isolation.hadEffect = true;
      throw new Error(`${name} is not allowed in a compared call`);
    };
    owner[name] = new Proxy(owner[name], {
      apply: (real, self, given) => Reflect.apply(real, self, check(given)),
      construct: (real, given, kind) => Reflect.construct(real, check(given), kind),
    });
  }
}

function stopClocks() {
  Date.now = () => now;
  performance.now = () => now % 1e6;
  const construct = (real, given, kind) => Reflect.construct(real, given.length ? given : [now], kind);
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, { construct });
  globalThis.setTimeout = (work, delay, ...given) => {
    const timer = { at: now + (Number(delay) || 0), work: () => work(...given), unref: () => timer, ref: () => timer };
    timers.push(timer);
    return timer;
  };
  globalThis.clearTimeout = (timer) => void (timers = timers.filter((each) => each !== timer));
}

export function isolate() {
  for (const owner of [fs, fs.promises]) {
    forbid(owner, WRITES);
    forbid(owner, /^open(Sync)?$/, (_, flags) => (typeof flags === "number" ? flags & 0o1103 : /^.?[wa+]/.test(flags?.at && flags)));
  }
  forbid(require("child_process"), /^(exec|fork|spawn)/);
  forbid(require("net").Socket.prototype, /^connect$/);
  forbid(require("net").Server.prototype, /^listen$/);
  forbid(require("dgram"), /^createSocket$/);
  for (const owner of [require("dns"), require("dns").promises]) forbid(owner, /^(lookup|resolve|reverse)/);
  forbid(require("worker_threads"), /^Worker$/);
  forbid(process, /^(abort|exit|kill)$/);
  forbid(globalThis, /^(fetch|setInterval)$/);
  stopClocks();
  Math.random = () => (random = (random * 1664525 + 1013904223) % 2 ** 32) / 2 ** 32;
  process.stdout.write = process.stderr.write = (text) => Boolean((isolation.output += text)) || true;
  process.on("uncaughtException", (error) => (isolation.output += `uncaught ${error?.name}`));
  process.removeAllListeners("warning");
  syncBuiltinESMExports();
}

// The clock moves only when the code waits for a timer, which takes no time.
export async function settled(promise) {
  let isPending = true;
  const ended = promise.then(Boolean, Boolean).then(() => (isPending = false));
  for (await new Promise(setImmediate); isPending; await new Promise(setImmediate)) {
    const timer = timers.sort((one, other) => one.at - other.at).shift();
    if (!timer) await Promise.race([ended, new Promise((resolve) => realTimeout(resolve, 5))]);
    now = Math.max(now, timer?.at ?? now);
    timer?.work();
  }
  return promise;
}
