"""python -m listnet_fast.oracle"""

from .cli import main

if __name__ == "__main__":
    main("oracle")
