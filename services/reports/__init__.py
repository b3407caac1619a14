"""Each report over many matches, one to a file."""
