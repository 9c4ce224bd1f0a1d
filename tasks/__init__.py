"""The pipeline. Each file declares one phase's steps: inputs, targets and action."""
