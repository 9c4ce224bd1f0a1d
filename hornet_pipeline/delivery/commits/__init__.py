"""Results as git commits on a branch, with the work tree and the index left alone."""
