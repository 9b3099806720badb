"""python -m listnet_fast.evaluate"""

from .cli import main

if __name__ == "__main__":
    main("evaluate")
