"""Parameter sets: fitting them to a tenant's matches, and testing the models."""
