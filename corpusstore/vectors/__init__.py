"""Vectors as views of factors: cosines, neighbours, alignment and vector files."""
