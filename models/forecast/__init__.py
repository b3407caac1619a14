"""Forecasts of the ball's progress. Torch is imported only to train, or to run a network."""
