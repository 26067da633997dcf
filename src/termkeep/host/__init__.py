"""The operating system, behind `interface.py`. Every platform check lives in this package."""
