"""Pretrained networks: fetching them, their tokenizers, and their weights in Flax."""
