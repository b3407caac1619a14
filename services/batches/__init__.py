"""Batches: many jobs from one request, now or on a schedule."""
