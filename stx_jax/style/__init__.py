"""A corpus's word statistics, and the run's own classifier."""
