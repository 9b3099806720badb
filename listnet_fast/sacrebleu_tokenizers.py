"""The tokenisers that are not compiled, taken from sacreBLEU."""

from collections.abc import Callable
from functools import cache

from sacrebleu import BLEU

from ._kernels.words import TOKENIZERS
from .errors import InputError


@cache
def load(name: str) -> Callable[[str], str]:
    if name not in BLEU.TOKENIZERS:
        known = ", ".join(dict.fromkeys([*TOKENIZERS, *BLEU.TOKENIZERS]))
        raise InputError(f'there is no tokeniser "{name}"; choose from {known}')
    try:
        tokenizer: Callable[[str], str] = BLEU(tokenize=name).tokenizer
    except (ImportError, RuntimeError, OSError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f'sacreBLEU cannot load the tokeniser "{name}": {cause}') from error
    return tokenizer
