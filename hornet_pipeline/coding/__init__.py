"""Working on one cell: the attempt tree, the budget, the model's tools, and the strategies."""
