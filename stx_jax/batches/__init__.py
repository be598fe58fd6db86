"""Which rows each step trains on."""
