"""python -m listnet_fast.train-feature"""

from .cli import main

if __name__ == "__main__":
    main("train-feature")
