"""`hornet serve`: the review page."""
