"""The model, its file, and its weights in a decoder's files."""
