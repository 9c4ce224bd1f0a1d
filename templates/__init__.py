"""Jinja templates: prompts, manifests, cloud-init and the report."""
