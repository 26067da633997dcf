"""Reaching a daemon, and the Python API."""
