"""python -m listnet_fast.compare"""

from .cli import main

if __name__ == "__main__":
    main("compare")
