"""Computing, storing and serving maps, their series, playback and clips."""
