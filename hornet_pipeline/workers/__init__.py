"""The controller's side of a worker."""
