"""Stores in, tables out."""
