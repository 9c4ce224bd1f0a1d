"use strict";
const Module = require("module");

// Whoever requires a module by a name that matches gets what `change` makes of its exports.
module.exports = function onLoad(pattern, change) {
  const load = Module._load;
  Module._load = function (name) {
    const exported = load.apply(this, arguments);
    return pattern.test(name) ? change(exported) : exported;
  };
};
