"""python -m listnet_fast.weights"""

from .cli import main

if __name__ == "__main__":
    main("weights")
