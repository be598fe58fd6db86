"""Network blocks and losses."""
