"""Word frequency in the senses that learners respond to, and word difficulty, after Ehara."""
