"""The operations, replies and errors, declared once for every interface."""
