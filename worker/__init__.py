"""The worker's Celery processes, and the sweep."""
