"""One reader for each provider of tracking or events."""
