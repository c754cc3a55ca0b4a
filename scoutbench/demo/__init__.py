"""A workspace to try things in."""
