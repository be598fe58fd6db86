"""Search and sampling over a step function and its cache."""
