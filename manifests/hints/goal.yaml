name: hints
source: .
for_each: {module: "shop/*.py"}
goal: Add type hints to the parameters and the result of the function in {{ module }}. Change nothing else.
files: ["{{ module }}"]
checks:
  - run: python unhinted.py {{ module | quote }}
