"""Turns catalog names into checked files."""
