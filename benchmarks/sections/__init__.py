"""Each section's `measure(random)` yields its rows."""

SECTIONS = {
    "calls": "Calls over MCP",
    "floods": "Floods",
    "starts": "Starting",
}
