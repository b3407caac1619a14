"""Compiled inner loops, shared by every sport."""
