"""The path from raw text to ranked rewrites that all methods share."""
