"""Minimisers. They know nothing of lists, only of a function and its derivatives."""
