"""The command line: it parses and presents, and decides nothing."""
