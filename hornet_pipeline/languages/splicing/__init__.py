"""Putting a block into a file, definition by definition, in the languages that tree-sitter reads."""
