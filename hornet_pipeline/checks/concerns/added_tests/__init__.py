"""What the rule on toothless tests knows: how to run a change's tests, and what to break for them."""
