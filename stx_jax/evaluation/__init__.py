"""Judges, scores and reports. Judges only ever score."""
