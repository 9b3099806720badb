"""Helpers that know nothing of n-best lists: arrays, texts, threads, options and progress."""
