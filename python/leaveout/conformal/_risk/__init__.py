"""A threshold on scores that controls recall, precision or a loss."""
