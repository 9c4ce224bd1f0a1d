"""Manifests whose values are templates: `vars` and `for_each`."""
