"""The state that nodes share about an MCP connection."""
