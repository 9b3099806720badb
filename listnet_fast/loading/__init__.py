"""From input to `Lists`, kept in memory, on disk, in a cache or on a cluster."""
