"""Builds one extension module from each .pyx file; a file names its own C sources at its top."""

import compileall
import os
import platform
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# No contraction and no -ffast-math, so that every instruction set gives the same bits.
FLAGS = ["-O3", "-g0", "-fno-trapping-math", "-fno-math-errno", "-ffp-contract=off"]
X86_FLAGS = {"simd_avx2": ["-mavx2"], "simd_avx512": ["-mavx512f"]}
ON_X86 = platform.machine().lower() in ("x86_64", "amd64")


class BuildInCheckoutToo(build_ext):
    """Python run in the checkout imports the checkout, so `pip install .` builds that as well."""

    def run(self) -> None:
        super().run()
        if not self.inplace:
            self.copy_extensions_to_source()
        compileall.compile_dir("listnet_fast", quiet=1)  # as pip does for what it installs


extensions = [
    Extension(
        f"listnet_fast._kernels.{source.stem}",
        [str(source)],
        include_dirs=["src_c"],
        depends=sorted(str(header) for header in Path("src_c").glob("*.h")),
        libraries=["m"],
        extra_compile_args=[*FLAGS, "-fvisibility=hidden", *X86_FLAGS.get(source.stem, [])],
    )
    for source in sorted(Path("listnet_fast/_kernels").glob("*.pyx"))
    if ON_X86 or source.stem not in X86_FLAGS
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    cmdclass={"build_ext": BuildInCheckoutToo},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
