"""The pure NumPy twin of the compiled code: the tests' oracle and the benchmark's baseline.

`--backend numpy` reads with `reading.load`, and the same recipes then run on the twins in `passes`.
"""
