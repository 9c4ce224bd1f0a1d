"""`hornet mcp`: Hornet as tools for other agents."""
