"""Networks of one stack of layers: BERT, RoBERTa, DistilBERT and GPT-2."""
