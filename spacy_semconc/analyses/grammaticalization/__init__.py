"""Degrees of grammaticalization, from a stored text."""
