"""The ball where nobody tracked it, from the players and the events."""
