"""Registering termkeep with MCP clients."""
