"""Live streams: frames in and answers out during a match."""
