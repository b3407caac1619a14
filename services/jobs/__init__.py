"""The job ledger, and each kind of job."""
