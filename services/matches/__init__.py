"""Accepting, reading, storing and exporting matches."""
