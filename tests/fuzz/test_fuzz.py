"""The C code compiles without warnings, and survives a short seeded fuzzing under sanitizers.

As a script with HARNESS FOLDER SECONDS, it runs one harness under clang's libFuzzer.
"""

import os
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from samples import SAMPLES

from listnet_fast._kernels.parsing import STYLES
from listnet_fast.formats.input import Input
from listnet_fast.formats.opening import open_source

ROOT = Path(__file__).parents[2]
SOURCES = {
    "readers": "index parse values clean records json",
    "texts": "tokenize bleu walk chrf consensus edits ter ter_moses terms",
}
ROUNDS = {"readers": 30_000, "texts": 400}
SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
FIELDS = [
    (4, 2, 3),
    (3, 2, -1),
    (3, 2, 2),
    (4, 3, 2),
    (5, 3, 4),
    (6, 4, 5),
    (6, 2, 3),
]  # as in readers.c
TEXT = (
    "the cat sat on the mat, 3.5-4 &quot;x&amp;\non the mat the cat sat.\nthe cat sat on a mat\n\n"
    "我们 去 了北京。 a\u00a0b <skipped>\n我们去北京 a=b\nc d a b e f g h\na b c d e f g h\n"
)


def write_seeds(harness, folder):
    """Each starts with the harness' bytes of options."""
    if harness == "texts":
        seeds = [
            bytes([kind + 8 * refs, 17 * kind + refs]) + TEXT.encode()
            for kind in range(5)
            for refs in (1, 2)
        ]
    else:
        seeds = [with_options(sample, folder / "sample") for sample in SAMPLES.values()]
        seeds.append(b"\0\xf8\x0f0 ||| a@@ b  \xe2\x96\x81c |0-1| ||| x_y= 1e-7 z=-inf ||| 1.25\n")
        usual = "0 ||| é अ 한 我们 😀 ||| {}lm= -0.123456 tm= 12345678 -7.5 a=1 ||| 1\n"
        for groups, bare in ((1, ""), (2, "-0 ")):
            seeds.append(bytes([0, 0xF8, groups << 4 | 15]) + usual.format(bare).encode() * 2)
    paths = [folder / f"seed{number}" for number in range(len(seeds))]
    for path, seed in zip(paths, seeds, strict=True):
        path.write_bytes(seed)
    return paths


def with_options(sample, path):
    path.write_bytes(sample.content.encode())
    with ExitStack() as closing:
        layout = open_source(Input(path, per_source=sample.per_source), closing, 1).layout
    fields = FIELDS.index(layout[:3]) if layout[:3] in FIELDS else 0
    style = STYLES[layout.style] | layout.extras << 4
    return bytes([style, fields | 0xF8, 15]) + sample.content.encode()


def build(compiler, flags, harness, folder, *more):
    sources = [ROOT / f"src_c/{name}.c" for name in SOURCES[harness].split()]
    objects = []
    for source in (*sources, *(ROOT / f"tests/fuzz/{name}.c" for name in (harness, *more))):
        objects.append(folder / f"{source.stem}.o")
        subprocess.run(
            [*compiler, *flags, f"-I{ROOT}/src_c", "-c", source, "-o", objects[-1]], check=True
        )
    subprocess.run([*compiler, *flags, *objects, "-lm", "-o", folder / harness], check=True)
    return folder / harness


def test_every_c_file_is_fuzzed():
    fuzzed = " ".join(SOURCES.values()).split()
    assert sorted(fuzzed) == sorted(path.stem for path in ROOT.glob("src_c/*.c"))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_no_warnings(compiler):
    if not shutil.which(compiler):
        pytest.skip(f"there is no {compiler}")
    sources = [*ROOT.glob("src_c/*.c"), *ROOT.glob("tests/fuzz/*.c")]
    flags = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only", f"-I{ROOT}/src_c"]
    subprocess.run([compiler, *flags, *sources], check=True)


@pytest.mark.parametrize("harness", SOURCES)
def test_seeded_fuzzing(harness, tmp_path):
    compiler = shlex.split(os.environ.get("CC", "cc"))
    # The harness brings its own sanitizers, whatever this process runs under.
    plain = {k: v for k, v in os.environ.items() if k not in ("LD_PRELOAD", "ASAN_OPTIONS")}
    probe = [*compiler, *SANITIZE, "-xc", "-", "-o", tmp_path / "probe"]
    if subprocess.run(probe, input=b"int main(void) { return 0; }", check=False).returncode:
        pytest.skip("the compiler has no sanitizers")
    program = build(compiler, SANITIZE, harness, tmp_path, "seeded")
    argv = [program, str(ROUNDS[harness]), *write_seeds(harness, tmp_path)]
    done = subprocess.run(argv, capture_output=True, text=True, env=plain, check=False)
    assert done.stdout == f"{ROUNDS[harness]} rounds\n" and not done.returncode, done.stderr


if __name__ == "__main__":
    name, place, seconds = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
    (corpus := place / f"{name}-corpus").mkdir(parents=True, exist_ok=True)
    write_seeds(name, corpus)
    fuzzer = build(["clang"], ["-g", "-O1", "-fsanitize=fuzzer", *SANITIZE], name, place)
    limits = [f"-max_total_time={seconds}", "-max_len=1500", f"-artifact_prefix={place}/"]
    os.execv(fuzzer, [fuzzer, corpus, *limits])
