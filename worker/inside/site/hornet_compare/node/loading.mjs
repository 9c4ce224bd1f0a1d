// Loads the project's own files, of one version and as often as needed. Node loads the dependencies, once.
// Node itself would follow the old tree's links into the new one, and can neither forget a module nor read TypeScript.
import { createHash } from "node:crypto";
import fs from "node:fs";
import nodeModule from "node:module";
import { dirname, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import vm from "node:vm";
import { isolation } from "./isolation.mjs";

const ROOT = process.env.HORNET_ROOT;
const ENDINGS = ["", ".js", ".json", ".ts", ".tsx", "/index.js", "/index.ts"];
const WRAPPER = ["exports", "require", "module", "__filename", "__dirname"];
const isOwn = (file) => file.startsWith(`${ROOT}/`) && !/\/node_modules\/|\.node$/.test(file.slice(ROOT.length));

function withoutTypes(text, file) {
  const from = nodeModule.createRequire(file);
  const compilers = [
    () => from("esbuild").transformSync(text, { loader: file.endsWith("x") ? "tsx" : "ts" }).code,
    () => from("typescript").transpileModule(text, { fileName: file, compilerOptions: { target: "es2022", module: "esnext" } }).outputText,
    () => nodeModule.stripTypeScriptTypes(text, { mode: "transform" }),
  ];
  for (const compile of compilers) {
    try {
      return compile();
    } catch {}
  }
  throw new Error(`Nothing here compiles ${file}`);
}

// In both versions a file goes by its path in the new tree.
export class Loader {
  #code = new Map();

  constructor(root, texts, cache) {
    Object.assign(this, { root, texts, cache });
  }

  forget() {
    this.required = new Map();
    this.imported = new Map();
  }

  async load(path) {
    const file = `${ROOT}/${path}`;
    return { exports: this.#compiled(file).run ? this.#require(file) : (await this.#evaluated(file)).namespace };
  }

  codeAtTopOf(stack) {
    const [, file, line, column] = /^ +at (?:.*\()?(\/.*):(\d+):(\d+)\)?$/m.exec(/^ +at .*$/m.exec(stack)?.[0]) ?? [];
    return this.#code.get(file)?.text.split("\n")[line - 1]?.slice(column - 1) ?? "";
  }

  // `run` is there if it is CommonJS.
  #compiled(file) {
    if (!this.#code.has(file)) {
      const path = relative(ROOT, file);
      let text = this.texts[path] ?? fs.readFileSync(`${this.root}/${path}`, "utf8");
      if (file.endsWith(".json")) text = `module.exports = JSON.parse(${JSON.stringify(text)})`;
      if (/\.[cm]?tsx?$/.test(file)) text = isolation.allowing(() => this.#stripped(text, file));
      const importModuleDynamically = (specifier) => this.#evaluated(specifier, file);
      this.#code.set(file, { text, importModuleDynamically });
      try {
        this.#code.get(file).run = vm.compileFunction(text, WRAPPER, { filename: file, importModuleDynamically });
      } catch {}
    }
    return this.#code.get(file);
  }

  // A compiler takes long to start, so the processes share what it gave.
  #stripped(text, file) {
    const saved = `${this.cache}/${createHash("sha256").update(text).digest("hex")}`;
    if (!fs.existsSync(saved)) {
      fs.writeFileSync(`${saved}.${process.pid}`, withoutTypes(text, file));
      fs.renameSync(`${saved}.${process.pid}`, saved);
    }
    return fs.readFileSync(saved, "utf8");
  }

  #resolve(specifier, parent) {
    if (!/^(\/|\.\.?(\/|$))/.test(specifier)) return nodeModule.createRequire(parent).resolve(specifier);
    const base = resolve(dirname(parent), specifier);
    if (!isOwn(`${base}/`)) return nodeModule.createRequire(parent).resolve(base);
    const files = [...ENDINGS.map((ending) => base + ending), base.replace(/js(x?)$/, "ts$1")];
    const isFile = (path) => fs.existsSync(path) && fs.statSync(path).isFile();
    const found = files.find((file) => isFile(`${this.root}/${relative(ROOT, file)}`));
    return found ?? nodeModule.createRequire(parent).resolve(base);
  }

  #require(file) {
    if (!isOwn(file)) return nodeModule.createRequire(import.meta.url)(file);
    if (!this.required.has(file)) {
      const own = (specifier) => this.#require(this.#resolve(specifier, file));
      const module = { exports: {}, filename: file, require: Object.assign(own, nodeModule.createRequire(file)) };
      this.required.set(file, module);
      this.#compiled(file).run.call(module.exports, module.exports, own, module, file, dirname(file));
    }
    return this.required.get(file).exports;
  }

  async #module(specifier, parent) {
    const url = /^[./]/.test(specifier) ? "" : import.meta.resolve(specifier, pathToFileURL(parent).href);
    const file = url ? url.replace(/^file:.*/, fileURLToPath) : this.#resolve(specifier, parent ?? specifier);
    if (!this.imported.has(file)) this.imported.set(file, this.#made(file));
    return this.imported.get(file);
  }

  async #made(file) {
    if (isOwn(file) && !this.#compiled(file).run) {
      const { text, importModuleDynamically } = this.#compiled(file);
      const initializeImportMeta = (meta) => Object.assign(meta, { url: pathToFileURL(file).href, filename: file, dirname: dirname(file) });
      return new vm.SourceTextModule(text, { identifier: file, importModuleDynamically, initializeImportMeta });
    }
    const found = isOwn(file) ? { default: this.#require(file) } : await import(file);
    const all = { ...(typeof found.default === "string" ? {} : found.default), ...found };
    return new vm.SyntheticModule(Object.keys(all), function () {
      for (const name of Object.keys(all)) this.setExport(name, all[name]);
    });
  }

  async #evaluated(specifier, parent) {
    const module = await this.#module(specifier, parent);
    if (module.status === "unlinked") await module.link((inner, { identifier }) => this.#module(inner, identifier));
    await module.evaluate();
    return module;
  }
}
