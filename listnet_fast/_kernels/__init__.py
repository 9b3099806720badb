"""Typed Cython kernels and the bindings of the C code in src_c/.

A kernel checks the type, layout and size of every array, releases the GIL and makes one pass.
Python decides what comes next.
"""

from importlib.util import find_spec

from ..errors import ListnetError

if find_spec(f"{__name__}.block") is None:
    raise ListnetError(
        f"the copy of listnet_fast that holds {__path__[0]} is not built for this Python; "
        'run "pip install -e ." in its checkout, or leave that folder to use an installed copy'
    )
