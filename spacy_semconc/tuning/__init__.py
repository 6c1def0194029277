"""Tuning an encoder on word senses: sense-tagged text and WordNet in, an adapter out."""
