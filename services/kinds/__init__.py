"""Each kind of job, one to a file."""
