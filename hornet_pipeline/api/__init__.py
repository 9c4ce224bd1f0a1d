"""What the command line, the page and the MCP server call. docs/python.md says what is public."""
