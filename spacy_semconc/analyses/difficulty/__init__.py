"""Word difficulty, from a stored text and learners' answers."""
