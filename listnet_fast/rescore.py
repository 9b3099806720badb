"""python -m listnet_fast.rescore"""

from .cli import main

if __name__ == "__main__":
    main("rescore")
