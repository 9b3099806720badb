"""Typed Cython kernels and the bindings of the C code in src_c/.

A kernel checks the type, layout and size of every array, releases the GIL and makes one pass.
Python decides what comes next.
"""
