"""Real bugs and planted faults in published packages. docs/figures.md has the method."""
