"""Many cheap candidates at ranked places, with the checks as the filter."""
