"""Task files and their scoring."""
