"""One folder for each analysis, with its job, queries and reports."""
