"""Windows 10 and later: ConPTY, job objects and a named pipe. See docs/platforms.md."""
