const assert = require("node:assert/strict");
const { test } = require("node:test");
const { total } = require("./total.js");

test("an empty basket costs nothing", () => {
  assert.equal(total([]), 0);
});

test("each item counts as often as it is bought", () => {
  assert.equal(total([{ price: 3, quantity: 2 }, { price: 5, quantity: 4 }]), 26);
});
