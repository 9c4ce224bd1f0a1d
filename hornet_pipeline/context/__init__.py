"""Finding the code that matters to a goal, and fitting it in a request."""
