"""Features that come from a model: a neural one, an n-gram one, or one from train-feature."""
