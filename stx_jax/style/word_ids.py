"""The ids that no word of a corpus has. The word methods' special tokens take the same ones."""

PAD, UNKNOWN, START, END, MASK, SEPARATOR, FILL = range(7)
SPECIAL_COUNT = 7
