"""Use cases: reading files, storing, the job ledger, analyses and rendering."""
