"""Fitting the map models to passes and shots, and scoring them on unseen ones."""
