"""Building, resuming, verifying and cleaning runs, alone or in batches."""
