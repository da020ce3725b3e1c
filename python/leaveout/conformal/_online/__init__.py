"""Intervals around forecasts of time series."""
