"""What the keepers of all systems share: wire format, restart policy, the daemon's side."""
