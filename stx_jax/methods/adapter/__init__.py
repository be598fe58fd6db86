"""A base with adapters that were learnt from pairs alone: ready-made models and students."""
