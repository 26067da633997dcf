"""The process that owns the terminals and carries out the operations."""
