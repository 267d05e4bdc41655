"""Co-occurrence counts, their splits and their weights."""
