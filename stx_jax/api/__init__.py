"""Training, loading and evaluating, as users call them."""
