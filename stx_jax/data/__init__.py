"""Corpora, words, the tokenizer and batches."""
