"""Builds one extension module from each .pyx file; a file names its own C sources at its top."""

import compileall
import os
import re
import subprocess
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# No contraction and no -ffast-math, so that every instruction set gives the same bits.
FLAGS = ["-O3", "-g0", "-fno-trapping-math", "-fno-math-errno", "-ffp-contract=off"]
# These modules are always built. Only an x86 processor that has their instructions imports them.
X86_FLAGS = {"simd_avx2": "-mavx2", "simd_avx512": "-mavx512f"}


def headers_of(source: str) -> set[str]:
    """The headers of src_c/ that a C file includes, directly or through others."""
    names = re.findall(r'^#include "(\w+\.h)"', Path(source).read_text("utf-8"), re.MULTILINE)
    own = {f"src_c/{name}" for name in names if os.path.exists(f"src_c/{name}")}
    return own.union(*map(headers_of, own))


class BuildKernels(build_ext):
    def run(self) -> None:
        super().run()
        # Python run in the checkout imports the checkout, so `pip install .` builds that as well.
        if not self.inplace:
            self.copy_extensions_to_source()
        compileall.compile_dir("listnet_fast", quiet=1)  # as pip does for what it installs

    def build_extension(self, extension: Extension) -> None:
        extension.depends = sorted(set().union(*map(headers_of, extension.sources)))
        flag = X86_FLAGS.get(extension.name.rpartition(".")[2])
        if flag and self.accepts(flag):
            extension.extra_compile_args = [*extension.extra_compile_args, flag]
        super().build_extension(extension)

    def accepts(self, flag: str) -> bool:
        """The compiler is asked, since in a cross build its target is not this machine."""
        probe = [*self.compiler.compiler_so, flag, "-E", "-x", "c", os.devnull]
        return subprocess.run(probe, capture_output=True, check=False).returncode == 0


extensions = [
    Extension(
        f"listnet_fast._kernels.{source.stem}",
        [str(source)],
        include_dirs=["src_c"],
        libraries=["m"],
        extra_compile_args=[*FLAGS, "-fvisibility=hidden"],
    )
    for source in sorted(Path("listnet_fast/_kernels").glob("*.pyx"))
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
            # Kernels keep no global state, and each already runs without the GIL.
            "freethreading_compatible": True,
        },
    ),
    cmdclass={"build_ext": BuildKernels},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
