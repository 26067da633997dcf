"""Fixtures for the tests of the host."""

from support.rig import rig

__all__ = ["rig"]
