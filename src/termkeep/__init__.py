"""Persistent, interactive terminals for AI agents and the people who watch them."""
