"""Renders a `Scorer.table` for the terminal, or as CSV, LaTeX or Markdown."""

from stx_jax.evaluation.tables.files import to_csv, to_latex, to_markdown
from stx_jax.evaluation.tables.terminal import print_table

__all__ = ["print_table", "to_csv", "to_latex", "to_markdown"]
