"""Scoring with Hugging Face models. All but tokens.py and prefix_tree.py import PyTorch."""
