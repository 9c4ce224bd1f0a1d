"""The rules that find concerns. Each is a function from a `PassedChange` to what it finds."""
