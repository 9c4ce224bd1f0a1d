"""What a change does, found by running the old and the new code on the same calls. `hornet_compare` runs them."""
