"""Loaders of the real matches in the shared data."""
