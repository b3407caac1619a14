"""A match's moments, passes and players: the job that makes them, and reading them."""
