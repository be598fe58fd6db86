"""python train.py --config=configs/yelp_onetomany.py[:small] [--workdir=DIR] [--config.FIELD=VALUE]"""

from stx_jax.cli.main import train

if __name__ == "__main__":
    train()
