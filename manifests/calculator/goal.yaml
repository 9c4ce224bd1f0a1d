name: calculator
goal: Make double(n) return twice n.
source: .
files: [calculator.py]
checks:
  - example: double(-3) == -6
  - example: double(0) == 0
  - example: double(7) == 14
