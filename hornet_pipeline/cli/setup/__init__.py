"""Commands that prepare a machine or a project, and touch no run."""
