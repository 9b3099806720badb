"""The lists of speech recognisers, which name each utterance by a key."""
