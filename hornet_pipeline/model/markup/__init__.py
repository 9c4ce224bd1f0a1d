"""The markup that model families write in their replies."""
