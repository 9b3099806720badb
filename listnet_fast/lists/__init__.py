"""The one container that every tuner sees: shards of features and statistics, with no text."""
