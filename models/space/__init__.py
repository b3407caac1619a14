"""The map models, which value each place on the pitch, and their totals over a match."""
