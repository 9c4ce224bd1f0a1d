"""Python, read with its own `ast` module."""
