// The lines of the project's functions that have run, from V8's own counters and the scripts' source maps.
"use strict";
const fs = require("fs");
const { Session } = require("inspector");
const { SourceMap } = require("module");
const path = require("path");
const { fileURLToPath } = require("url");

const ROOT = `${process.env.HORNET_ROOT}/`;
const MOST_CHARACTERS = 5_000_000;
const COMMENT = /^\s*(\/\/|\/\*|\*( |\/|$))/;

const fileAt = (url) => (url.startsWith("file:") ? fileURLToPath(url) : url);
const isOwn = (file) => file.startsWith(ROOT) && !file.includes("/node_modules/", ROOT.length - 1);

// With the folder from which it names its sources. Nothing, if the script has none that can be read.
function sourceMapOf(file, url) {
  if (url.startsWith("data:")) {
    const text = Buffer.from(url.slice(url.indexOf(",") + 1), "base64").toString();
    return { map: new SourceMap(JSON.parse(text)), folder: path.dirname(file) };
  }
  const saved = path.resolve(path.dirname(file), url);
  if (!url || !fs.existsSync(saved)) return undefined;
  return { map: new SourceMap(JSON.parse(fs.readFileSync(saved, "utf8"))), folder: path.dirname(saved) };
}

// A function from a place in the script, counted from 0, to the file and line that it was made from.
function origins(file, text, mapUrl) {
  const found = sourceMapOf(file, mapUrl);
  if (!found) {
    // Code that was transformed without a map has other lines than its file.
    const isAsWritten = text.includes(fs.readFileSync(file, "utf8").replace(/^\uFEFF/, "").trim());
    return (line) => (isAsWritten ? { file, line: line + 1 } : undefined);
  }
  const sourceRoot = fileAt(found.map.payload.sourceRoot ?? "");
  return (line, column) => {
    const entry = found.map.findEntry(line, column);
    if (entry.generatedLine !== line || !entry.originalSource) return undefined;
    return { file: path.resolve(found.folder, sourceRoot, fileAt(entry.originalSource)), line: entry.originalLine + 1 };
  };
}

// Each word of the script's code: its offset, and where it came from.
function wordsOf(text, originOf) {
  const words = [];
  let start = 0;
  text.split("\n").forEach((code, line) => {
    for (const { index } of COMMENT.test(code) ? [] : code.matchAll(/[\w$]+/g)) {
      const origin = originOf(line, index);
      if (origin && isOwn(origin.file)) {
        words.push({ offset: start + index, path: origin.file.slice(ROOT.length), line: origin.line });
      }
    }
    start += code.length + 1;
  });
  return words;
}

class Script {
  constructor(file, text, mapUrl) {
    this.words = text.length < MOST_CHARACTERS ? wordsOf(text, origins(file, text, mapUrl)) : [];
    this.length = text.length;
    this.mapComment = mapUrl ? text.lastIndexOf("sourceMappingURL=") : -1;
  }

  // The module's own statements, or the function in which a runner has wrapped them.
  isTopLevel({ functionName, ranges: [{ startOffset, endOffset }] }) {
    if (startOffset < this.mapComment && this.mapComment < endOffset) return true;
    return functionName === "Object.<anonymous>" || (!functionName && !startOffset && endOffset >= this.length);
  }

  // V8 gives a range before those inside it, which overrule it.
  wordsRun(functions) {
    const ran = new Uint8Array(this.length);
    for (const each of functions) {
      if (this.isTopLevel(each)) continue;
      for (const range of each.ranges) ran.fill(range.count ? 1 : 0, range.startOffset, range.endOffset);
    }
    return this.words.filter((word) => ran[word.offset]);
  }
}

// It sees branches only in code that is loaded after it is made.
module.exports = class Counters {
  #session = new Session();
  #mapUrls = new Map();
  #scripts = new Map();

  constructor() {
    this.#session.connect();
    this.#session.on("Debugger.scriptParsed", ({ params }) => {
      if (params.sourceMapURL) this.#mapUrls.set(params.scriptId, params.sourceMapURL);
    });
    this.#ask("Debugger.enable");
    this.#ask("Debugger.setSkipAllPauses", { skip: true }); // A `debugger` statement would wait for ever.
    this.#ask("Profiler.enable");
    this.#ask("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  }

  // What has run since the last call: lines, by path.
  take() {
    const lines = {};
    for (const { scriptId, url, functions } of this.#ask("Profiler.takePreciseCoverage").result) {
      for (const word of this.#script(scriptId, url)?.wordsRun(functions) ?? []) {
        (lines[word.path] ??= new Set()).add(word.line);
      }
    }
    return Object.fromEntries(Object.entries(lines).map(([file, numbers]) => [file, [...numbers]]));
  }

  #script(scriptId, url) {
    if (!this.#scripts.has(scriptId)) {
      this.#scripts.set(scriptId, undefined);
      try {
        const file = fileAt(url);
        if (!isOwn(file)) return undefined;
        const { scriptSource } = this.#ask("Debugger.getScriptSource", { scriptId });
        this.#scripts.set(scriptId, new Script(file, scriptSource, this.#mapUrls.get(scriptId) ?? ""));
      } catch {} // A script with no file, or a broken map, has no lines.
    }
    return this.#scripts.get(scriptId);
  }

  // Within one thread, the answer comes at once.
  #ask(method, parameters) {
    let answer;
    this.#session.post(method, parameters, (error, result) => (answer = result));
    return answer;
  }
};
