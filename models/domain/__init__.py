"""The types that every model shares: matches, events, scenes, pitches and parameters."""
