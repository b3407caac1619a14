"""Webhooks: endpoints, the events queued for them, and their delivery."""
