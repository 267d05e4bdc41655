"""Answers to questions about words, as plain records: commands print them without pandas."""

from corpusstore.api.answers.records import Numeral, Record, Records, check_count

__all__ = ["Numeral", "Record", "Records", "check_count"]
