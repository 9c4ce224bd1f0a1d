"""Everything that spends tokens: planner, verifier and the attempt loop."""
