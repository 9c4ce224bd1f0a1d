"""Many goals in one command: gathering them, and sharing threads and time among them."""
