"""GPS exports, and events that an analyst coded from video."""
