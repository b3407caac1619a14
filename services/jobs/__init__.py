"""The job ledger, and running a job under it."""
