"""What a run's evidence says, for `status`, `diff` and the HTML report."""
