"""The match report and the scouting report: their words, their drawings, and HTML or PDF."""
