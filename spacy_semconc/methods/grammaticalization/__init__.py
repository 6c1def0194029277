"""How far a word has become a function word, after Nagata, Kawasaki, Otani and Takamura."""
