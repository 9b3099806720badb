"""Tuners by name: recipes that join an objective and a solver. Each is imported on first use."""

METHODS = {
    "listnet": "listnet",
    "xbleu": "xbleu",
    "mert": "mert",
    "kbmira": "kbmira",
    "pro": "pro",
    "mlp": "mlp",
}
