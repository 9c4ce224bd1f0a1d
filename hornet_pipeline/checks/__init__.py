"""Deciding whether a tree meets a goal."""
