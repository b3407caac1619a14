"""The Celery worker and the sweep."""
