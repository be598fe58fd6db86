"""One run's results as a page that works offline, and as pictures."""
