"""Reads users' tables: task files, stimuli, word lists, norms, metadata, corpora and matrices.

`rows.read_rows` reads a small file whole, and `headers.split_header` finds its header. A large file
is parsed in pieces by its own reader, which asks `headers.locate_header` where the data begins.
This package knows no column's name: each caller says what it recognises as a header.
"""
