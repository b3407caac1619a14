"""Where players are, or would be, given the others."""
