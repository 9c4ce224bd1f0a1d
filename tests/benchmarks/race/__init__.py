"""Hornet beside aider and mini-swe-agent on HumanEval. docs/benchmark.md has the method."""
