"""From a model's reply to actions, and from those actions to changed files."""
