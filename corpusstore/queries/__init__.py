"""Answers to questions about words, as plain records: commands print them without pandas."""
