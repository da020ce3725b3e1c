"""Slow, obvious implementations that the fast paths are checked against."""
