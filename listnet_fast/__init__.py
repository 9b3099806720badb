"""A fast, accurate trainer for n-best rescoring."""

__version__ = "0.1.0"
