"""python -m listnet_fast.moses-bin"""

from .cli import main

if __name__ == "__main__":
    main("moses-bin")
