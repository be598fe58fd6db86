"""Lin et al. 2020: one-to-many transfer with AdaIN and a GAN."""
