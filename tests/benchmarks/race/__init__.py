"""Hornet beside aider and mini-swe-agent on HumanEval. docs/figures.md has the method."""
