"""Each tenant's keys and limits."""
