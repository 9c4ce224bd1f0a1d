// Between JavaScript's data and the `Value`s of `values.py`, and what a caller can see of data, as text.
"use strict";
const { createHash } = require("crypto");
const { types } = require("util");

const NAMED = { undefined, NaN, Infinity, "-Infinity": -Infinity };
const [MOST_CAPTURED, MOST_SHOWN, MOST_CHARS] = [300, 3000, 20000];
// Jest has an `Object` of its own, so this cannot ask for `Object.prototype`.
const isPlain = (value) => !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype);

// Throws unless it is plain data. No getter is run.
function captured(value, room = { left: MOST_CAPTURED }) {
  const inner = (each) => captured(each, room);
  if (room.left-- < 0) throw new RangeError("too large");
  if (value === null) return ["none", null, []];
  if (typeof value === "string") return ["str", value, []];
  if (typeof value === "boolean") return ["bool", value, []];
  if (Number.isFinite(value)) return [Number.isSafeInteger(value) ? "int" : "float", value, []];
  if (value === undefined || typeof value === "number") return ["name", String(value), []];
  if (Buffer.isBuffer(value)) return ["bytes", value.toString("latin1"), []];
  if (Array.isArray(value)) return ["list", null, Array.from(value, inner)];
  if (types.isSet(value)) return ["set", null, Array.from(value, inner)];
  if (typeof value !== "object" || !isPlain(value)) throw new TypeError("not plain");
  const fields = Object.entries(Object.getOwnPropertyDescriptors(value));
  return ["dict", null, fields.map(([key, field]) => ["pair", null, [inner(key), inner(field.get ?? field.value)]])];
}

function built([kind, data, parts]) {
  if (kind === "name") return NAMED[data];
  if (kind === "bytes") return Buffer.from(data, "latin1");
  if (kind === "guess") return built(parts[0]);
  if (kind === "set") return new Set(parts.map(built));
  if (kind === "dict") return Object.fromEntries(parts.map(built));
  return ["list", "tuple", "pair"].includes(kind) ? parts.map(built) : data;
}

// A parameter's name starts with its place.
function argumentsOf(parts) {
  const given = [];
  for (const [, name, [value]] of parts) if (name !== "*") given[parseInt(name)] = built(value);
  return [...given, ...parts.filter(([, name]) => name === "*").map(([, , [value]]) => built(value))];
}

// Unless it `isExact`, the order of keys, private fields and a number's last digits are left out.
function shown(whole, isExact = false) {
  let room = MOST_SHOWN;
  const ordered = (texts) => (isExact ? texts : texts.sort()).join(", ");
  function text(value, holders) {
    const inner = (each) => text(each, [...holders, value]);
    if (typeof value === "string") return JSON.stringify(value);
    if (typeof value === "number") return String(isExact || Number.isInteger(value) ? value : +value.toPrecision(12));
    if (typeof value === "function") return "[Function]";
    if (Object(value) !== value) return typeof value === "bigint" ? `${value}n` : String(value);
    if (room-- < 0 || holders.includes(value) || holders.length > 30) return "...";
    const kind = value.constructor?.name;
    if (Buffer.isBuffer(value)) return `Buffer.from(${inner(value.toString("latin1"))}, "latin1")`;
    if (Array.isArray(value)) return `[${Array.from(value.slice(0, MOST_SHOWN), inner).join(", ")}]`;
    if (types.isMap(value) || types.isSet(value)) return `new ${kind}([${ordered(Array.from(value, inner))}])`;
    if (types.isNativeError(value)) return `new ${kind}(...)`;
    if (types.isDate(value)) return `new Date(${inner(value.toJSON())})`;
    const keys = Object.keys(value).filter((key) => isPlain(value) || !key.startsWith("_"));
    const fields = keys.map((key) => `${/^[a-z_$][\w$]*$/i.test(key) ? key : inner(key)}: ${inner(value[key])}`);
    if (isPlain(value)) return `{${ordered(fields)}}`;
    return `${kind} {${ordered(fields)}}${value.toString === Object.prototype.toString ? "" : ` ${value}`}`;
  }
  const all = text(whole, []);
  return all.length > MOST_CHARS ? all.slice(0, MOST_CHARS) + createHash("sha256").update(all).digest("hex") : all;
}

module.exports = { argumentsOf, captured, shown };
