"""Whether a source and its rewrite say the same, by entailment in both directions."""
