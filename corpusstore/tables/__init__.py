"""Reads users' tables: task files, stimuli, word lists, norms, metadata, corpora and matrices.

`reading.read_table` reads a small file whole. Corpora, their metadata and matrices may be large or
hold free text, so their own readers parse them in pieces, and ask `headers.locate_header` where the
data begins.
This package knows no column's name: each caller says what it recognises as a header.
"""
