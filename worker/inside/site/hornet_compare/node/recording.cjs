// Loaded into each Node process of the tests. The changed files tell it of calls, a line of JSON for each.
"use strict";
const { openSync, writeSync } = require("fs");
const { captured } = require("./values.cjs");

const MOST_TRIED = 2000; // for each function
const file = openSync(`${process.env.HORNET_RECORD}/calls`, "a");
const isOwn = Boolean(process.env.HORNET_OWN_CALLS);
const [counts, seen] = [{}, new Set()];

process.hornetRecord = (step, given) => {
  if ((counts[step] = (counts[step] ?? 0) + 1) > MOST_TRIED) return;
  try {
    const call = ["call", step, Array.from(given, (each) => captured(each))];
    const line = JSON.stringify({ call, is_relevant: true, is_own: isOwn });
    if (!seen.has(line) && line.length < 10000) writeSync(file, `${line}\n`);
    seen.add(line);
  } catch {} // whatever an odd object does, the test goes on
};
