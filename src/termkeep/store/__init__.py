"""What is kept on disk: output logs, terminals and commands."""
