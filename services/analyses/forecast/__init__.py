"""Training forecasters, forecasting with them, and their report."""
