"""Truncated SVD of a sparse matrix that need not fit in memory."""
