"""Corpora in: readers, the normal form, sentences and keys."""
