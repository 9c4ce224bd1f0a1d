"""What the command line, the page and the MCP server call. `hornet_pipeline.__all__` is what is public."""
