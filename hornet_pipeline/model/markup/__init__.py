"""The markup of model families: in what they write, and in their chat templates."""
