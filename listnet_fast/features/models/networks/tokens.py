"""From a context and a text to the tokens that a language model reads and predicts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ....errors import InputError, OptionError

IGNORED = -100  # the label that models leave out of their loss


class Example(NamedTuple):
    inputs: list[int]  # what the decoder reads
    labels: list[int]  # what it is to predict after each of those
    source: list[int] = []  # what the encoder reads, if there is one

    @property
    def size(self) -> int:
        return max(len(self.inputs), len(self.source))

    @property
    def unscored(self) -> int:
        """The number of positions before the first label."""
        return next(place for place, label in enumerate(self.labels) if label != IGNORED)


def token_ids(tokenizer: Any, texts: Sequence[str], special: bool = False) -> list[list[int]]:
    rows: list[list[int]] = tokenizer(texts, add_special_tokens=special, verbose=False)["input_ids"]
    return rows


class CausalTokens:
    """A text starts as the model's tokeniser starts it, and ends with the end-of-text token."""

    def __init__(self, tokenizer: Any, config: Any, name: str) -> None:
        self._tokenizer = tokenizer
        (plain,), (marked,) = token_ids(tokenizer, ["a"]), token_ids(tokenizer, ["a"], special=True)
        at = next((k for k in range(len(marked)) if marked[k : k + len(plain)] == plain), 0)
        self._start, added_end = marked[:at], marked[at + len(plain) :]
        ends = _ids(added_end, tokenizer.eos_token_id, getattr(config, "eos_token_id", None))
        if not ends:
            raise InputError(f'the tokeniser of "{name}" has no end-of-text token')
        self._end = ends[0]
        # If nothing else stands before the first token, it needs something to be predicted from.
        # A model without a start token has seen texts start after the end of another.
        self._stand_in = _ids(tokenizer.bos_token_id, getattr(config, "bos_token_id", None), ends)[
            0
        ]

    def examples(self, contexts: Sequence[str], texts: Sequence[str]) -> list[Example]:
        """Context and text are tokenised as one, so a space between them joins the first word."""
        distinct = list(dict.fromkeys(contexts))
        stripped = [context.rstrip(" ") for context in distinct]
        given = dict(zip(distinct, token_ids(self._tokenizer, stripped), strict=True))
        joined = [context + text for context, text in zip(contexts, texts, strict=True)]
        wholes = token_ids(self._tokenizer, joined)
        return [self._example(given[x], whole) for x, whole in zip(contexts, wholes, strict=True)]

    def _example(self, given: list[int], whole: list[int]) -> Example:
        known = common_length(given, whole)
        start = [] if whole[:known][: len(self._start)] == self._start else self._start
        if not start and not known:
            start = [self._stand_in]
        labels = [IGNORED] * (len(start) + known - 1) + whole[known:] + [self._end]
        return Example(start + whole, labels)


class Seq2SeqTokens:
    """The labels are the tokeniser's, and `shift` makes the decoder's input of them.

    A multilingual model is told the language to write, so that token is no label."""

    def __init__(
        self,
        tokenizer: Any,
        shift: Callable[[list[int]], list[int]],
        languages: Sequence[str],
        name: str,
    ) -> None:
        """`languages` are those of the context and of the text."""
        self._tokenizer, self._shift = tokenizer, shift
        self._mirrored = _mirrored(tokenizer) if hasattr(tokenizer, "tgt_vocab_file") else None
        self._ends = _ids(tokenizer.eos_token_id, tokenizer.sep_token_id)
        if not self._ends:
            raise InputError(f'the tokeniser of "{name}" has no end-of-text token')
        self._codes: set[int] = set()
        if hasattr(tokenizer, "src_lang") and self._marks(self._sources):
            if not languages or not self._takes_languages(*languages):
                raise InputError(f'"{name}" is multilingual: give two of its codes as --languages')
            self._codes = self._marks(self._labels)
        elif languages:
            raise OptionError(f'--languages does not apply to "{name}", which has no codes')

    def _marks(self, encode: Callable[[list[str]], list[list[int]]]) -> set[int]:
        """The tokens that are added to every text, but for those of its start and its end."""
        usual = {*self._ends, self._tokenizer.bos_token_id, self._tokenizer.cls_token_id}
        return set(encode([""])[0]) - usual

    def _takes_languages(self, given: str, scored: str) -> bool:
        """Sets them. Some tokenisers silently take any piece of a word, or none, for a code."""
        tokenizer = self._tokenizer
        try:
            tokenizer.src_lang, tokenizer.tgt_lang = given, scored
            marks = self._marks(self._sources) | self._marks(self._labels)
        except KeyError:
            return False
        codes = {*tokenizer.all_special_ids, *tokenizer.added_tokens_decoder}
        codes.update(getattr(tokenizer, "lang_code_to_id", {}).values())
        return marks <= codes - {tokenizer.unk_token_id}

    def examples(self, contexts: Sequence[str], texts: Sequence[str]) -> list[Example]:
        distinct = list(dict.fromkeys(contexts))
        sources = dict(zip(distinct, self._sources(distinct), strict=True))
        examples = []
        for context, labels in zip(contexts, self._labels(texts), strict=True):
            # The code stands first or last. The same token within the text is part of the text.
            scored = list(labels)
            for place in (0, -1):
                if labels[place] in self._codes:
                    scored[place] = IGNORED
            examples.append(
                Example(self._shift(labels), scored, sources[context] or self._ends[:1])
            )
        return examples

    def _sources(self, texts: Sequence[str]) -> list[list[int]]:
        return token_ids(self._tokenizer, texts, special=True)

    def _labels(self, texts: Sequence[str]) -> list[list[int]]:
        if self._mirrored is None:
            rows = self._tokenizer(text_target=texts, verbose=False)["input_ids"]
        else:
            rows = token_ids(self._mirrored, texts, special=True)
        return [row if set(row[-2:]) & set(self._ends) else row + self._ends[:1] for row in rows]


def _mirrored(tokenizer: Any) -> Any:
    """FSMT's tokeniser has two vocabularies, but encodes targets too with that of the source."""
    return type(tokenizer)(
        langs=[tokenizer.tgt_lang, tokenizer.src_lang],
        src_vocab_file=tokenizer.tgt_vocab_file,
        tgt_vocab_file=tokenizer.src_vocab_file,
        merges_file=tokenizer.merges_file,
        do_lower_case=tokenizer.do_lower_case,
    )


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    """That of their longest common prefix."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(first), len(second)))


def _ids(*settings: int | list[int] | None) -> list[int]:
    """Those in settings that may each hold one, several or none."""
    lists = [each if isinstance(each, list) else [each] for each in settings if each is not None]
    return [token for tokens in lists for token in tokens]
