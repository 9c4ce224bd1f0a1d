"""Running a project's tests, and what their results mean."""
