"""The analyses in your own process, with no service or database."""
