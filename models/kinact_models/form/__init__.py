"""How far, how fast and how well each repetition was done."""
