"""python -m listnet_fast.score"""

from .cli import main

if __name__ == "__main__":
    main("score")
