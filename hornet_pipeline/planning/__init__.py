"""Settling, before any coding, which files may change, in which cells, and against which checks."""
