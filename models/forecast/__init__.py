"""Forecasts of the ball's progress. Only `networks`, `search` and `learning` import torch."""
