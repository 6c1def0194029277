"""Sentences to token vectors: model files, pieces, windows, batches and back ends."""
