"""Learners' answers to a vocabulary test, as teachers and researchers keep them."""
