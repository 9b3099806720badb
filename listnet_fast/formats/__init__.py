"""Files in and out: n-best lists become batches of arrays."""
