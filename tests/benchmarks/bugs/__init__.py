"""Real bugs and planted faults in published packages. docs/benchmark.md has the method."""
