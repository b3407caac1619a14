"""Answers for coaches: events from tracking, moments, passes and players."""
