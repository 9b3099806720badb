"""Losses with their gradients, as means over lists."""
