"""The default forecaster: the ball, every player, and several whole futures."""
