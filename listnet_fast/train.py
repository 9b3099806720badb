"""python -m listnet_fast.train"""

from .cli import main

if __name__ == "__main__":
    main("train")
