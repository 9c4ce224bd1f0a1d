"""Planted faults in published npm packages."""
