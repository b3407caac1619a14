"""Reads an upload's files into a `Recording`. A new provider is one file in `providers`."""
