"""What a finished cell leaves, and what is said of it."""
