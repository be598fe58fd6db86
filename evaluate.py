"""python evaluate.py --workdir=DIR"""

from stx_jax.cli.main import evaluate

if __name__ == "__main__":
    evaluate()
