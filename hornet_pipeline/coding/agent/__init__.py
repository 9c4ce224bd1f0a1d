"""A kept conversation over a working copy: its tools, and how its requests are put together."""
