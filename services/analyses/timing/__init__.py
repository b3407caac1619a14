"""Valuing runs, replaying their scenarios, and the reports on them."""
