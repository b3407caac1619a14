"""The job that reconstructs a match's ball."""
