"""The six models as they score sentence pairs. None of them needs PyTorch."""
