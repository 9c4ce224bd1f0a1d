"""Putting a block into a file, definition by definition."""
