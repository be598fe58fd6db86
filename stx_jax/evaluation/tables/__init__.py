"""Renders a `Scorer.table` for the terminal, or as CSV, LaTeX or Markdown."""
