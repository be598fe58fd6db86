"""A pretrained encoder-decoder, fine-tuned on pairs: given, found or made."""
