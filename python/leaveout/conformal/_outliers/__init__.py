"""Outlier tests around any detector."""
