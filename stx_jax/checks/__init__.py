"""What a rewrite must pass."""
