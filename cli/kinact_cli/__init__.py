"""The `kinact` command: parses, calls, prints."""
