"""Workers that are virtual machines: making them, and the programs that run them."""
