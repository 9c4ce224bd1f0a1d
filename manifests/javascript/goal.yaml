name: javascript
goal: In total.js, make total multiply each item's price by its quantity.
source: .
files: [total.js]
checks:
  - run: node --test total.test.js
