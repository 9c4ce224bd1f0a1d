"""Putting completed changes into the user's source, and taking them back."""
