// Adds a line to the report for Hornet, with paths from the top of the project.
"use strict";
const { appendFileSync } = require("fs");
const { pathToFileURL } = require("url");

const { HORNET_REPORT: report, HORNET_ROOT: root } = process.env;

module.exports = function send(line) {
  let text = JSON.stringify(line);
  for (const prefix of [pathToFileURL(`${root}/`).href, `${root}/`]) {
    text = text.split(JSON.stringify(prefix).slice(1, -1)).join("");
  }
  appendFileSync(report, text + "\n");
};
