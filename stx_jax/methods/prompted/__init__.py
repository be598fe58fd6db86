"""An instructed base that is told a style in words, and shown a few pairs."""
