"""Numbers from text and to text, against Python's own."""

import random

import numpy as np
import pytest

from listnet_fast._kernels import parsing
from listnet_fast._kernels.numbers import decimal_lines, line_numbers
from listnet_fast._kernels.words import SLACK
from listnet_fast._support.texts import Texts
from listnet_fast.formats.text.layout import Layout


def read(texts):
    return line_numbers("".join(f"{text}\n" for text in texts).encode() + bytes(SLACK))


def read_as_features(texts):
    parser = parsing.Parser(
        Layout(), Texts.of(["f"]), [(len(texts), True, "=")], 0, 0, len(texts), False, False
    )
    line = f"0 ||| text ||| f= {' '.join(texts)} ||| 0\n".encode()
    data = np.frombuffer(line + bytes(SLACK), np.uint8)
    return parser.parse(data, np.array([0, len(line)]), np.array([1]))["dense"][0]


@pytest.mark.parametrize("read", [read, read_as_features])
def test_numbers_as_programs_print_them_read_back_exactly(read):
    rng = random.Random(0)
    values = [rng.gauss(0, 1) * 10 ** rng.uniform(-7, 14) for _ in range(5000)]
    texts = [format(x, style) for x in values for style in ("g", ".3f", ".0f", "", ".17g", ".4E")]
    texts += ["+1", ".5", "-.5", "5.", "007", "-0", "1e0", "inf", "-Infinity", "1e999", "0e999"]
    for ordered in (texts, sorted(texts, key=len)):  # short neighbours are read together
        expected = np.array(list(map(float, ordered))) + 0.0
        assert read(ordered).tobytes() == expected.tobytes()


def test_extreme_numbers_are_close():
    texts = ["1e-300", "-1.2345678901234567e+300", "0." + "3" * 400, "9" * 60, "1e-400"]
    np.testing.assert_allclose(read(texts), list(map(float, texts)), rtol=1e-15)


@pytest.mark.parametrize(
    "text", ["", "-", ".", "-.", "1.2.3", "1e", "1,5", "0x1", "nan", "1 2", "--1", "1-"]
)
def test_anything_else_is_no_number(text):
    assert np.isnan(read([text])).all()
    with pytest.raises(parsing.Fault):
        read_as_features(["1", text])


def test_metric_values_are_printed_with_six_decimals():
    values = np.array([0, 4e-7, 0.25, 9.9999996, 23.5514109, 100.00000000000004, 12345.678])
    assert decimal_lines(values).tobytes().decode() == "".join(f"{x:.6f}\n" for x in values)
