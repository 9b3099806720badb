"""Where shards are kept, and how a pass runs over them: always in order, so sums never vary."""
