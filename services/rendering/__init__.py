"""Results as GeoJSON and pictures."""
