"""Tuners: recipes that join an objective and a solver. options.py lists them."""
