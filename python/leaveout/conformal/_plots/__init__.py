"""The pictures of the conformal family."""
