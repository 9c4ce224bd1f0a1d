"""Hornet: make for coding goals."""

__version__ = "0.1.0"
