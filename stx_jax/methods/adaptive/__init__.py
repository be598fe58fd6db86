"""Kim and Sohn 2020: adaptive style embeddings on a Transformer autoencoder."""
