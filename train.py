"""python train.py --config=configs/yelp_onetomany.py[:small] [--config.FIELD=VALUE]"""

from stx_jax.cli.main import train

if __name__ == "__main__":
    train()
