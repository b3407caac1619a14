"""Providers' event feeds."""
