"""python -m listnet_fast.features"""

from ..cli import main

if __name__ == "__main__":
    main("features")
