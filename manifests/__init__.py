"""Example goals with their small projects."""
