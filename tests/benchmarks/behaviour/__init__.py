"""Does Hornet notice what a change does? See `__main__.py`."""
