"""Corpus in, output folder out: one function for each command."""
