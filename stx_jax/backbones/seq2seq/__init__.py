"""BART and T5: one encoder-decoder network, and each family's weights mapped into it."""
