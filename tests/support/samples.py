"""A small file in each format, with what it holds, and a way to see what was read."""

from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from listnet_fast.formats.batch import Request
from listnet_fast.formats.input import Input
from listnet_fast.formats.opening import open_source


class Sample(NamedTuple):
    content: str
    rows: list  # of (id, text, the features that are not 0, the total or None)
    per_source: int | None = None

    def options(self):
        return ["--per-source", self.per_source] if self.per_source else []


def read(path, **settings):
    """The rows of a file, as in `Sample`."""
    rows = []
    with ExitStack() as closing:
        source = open_source(Input(path, **settings), closing, 2)
        ids = list(source.keys.take(source.ids)) if source.keys else source.ids.tolist()
        names = [name for g in source.groups + source.given_groups for name in g.columns]
        for batch in source.batches(Request(total=source.has_total)):
            lists = batch.first + np.repeat(np.arange(len(batch)), np.diff(batch.line_bounds))
            for position, row in zip(lists, batch.row_of, strict=True):
                values = dict(zip(names, batch.dense[row].tolist(), strict=False))
                if sparse := batch.sparse:
                    for k in range(*sparse.indptr[row : row + 2]):
                        values[batch.names.texts()[sparse.indices[k]]] = float(sparse.values[k])
                text = batch.texts.texts[batch.text_of[row]]
                total = float(batch.dense[row, -1]) if source.has_total else None
                rows.append((ids[position], text, {k: x for k, x in values.items() if x}, total))
    return rows


def _bars(*tails, values=(), totals=(-3, -4, -5)):
    """Three lines that differ only in what follows the text."""
    heads = [(0, "the red door"), (0, "a door"), (1, "Tür")]
    lines = [f"{i} ||| {text} ||| {tail}\n" for (i, text), tail in zip(heads, tails, strict=True)]
    rows = [(*head, *rest) for head, *rest in zip(heads, values, totals, strict=True)]
    return Sample("".join(lines), rows)


def _scored(content, ids=(0, 0, 1, 1), per_source=2):
    texts, scores = ["the red door", "a | door", "", "Tür"], [-0.5, -1.0, 0.0, -2.0]
    rows = [
        (i, t, {"@scores": x} if x else {}, x) for i, t, x in zip(ids, texts, scores, strict=True)
    ]
    return Sample(content, rows, per_source)


_NONE = [None] * 3
_F0 = [{"F0": -1}, {"F0": -2}, {"F0": -6}]
_SCORED = [{"F0": -1, "Score": -7}, {"F0": -2, "Score": -8}, {"F0": -6, "Score": -9}]
_GROUPS = [
    {"lm": -1, "tm_0": 2, "tm_1": 3},
    {"lm": -2, "tm_1": 0.5},
    {"lm": -6, "tm_0": 1, "tm_1": 1, "wt_Tür": 2},
]
_OMITTED = [{"lm": -1, "Glue": 1}, {"lm": -2}, {"w": 2}]
_BARE = [{"@scores_0": -1, "@scores_1": 2}, {"@scores_0": -2}, {"@scores_1": 6}]
_PLAIN = [(0, "the red door", {}, None), (0, "", {}, None), (1, "a ||| 1", {}, None)]

SAMPLES = {
    "moses": _bars(
        "lm= -1 tm= 2 3 ||| -3 ||| 0-1=0-2 2=3 ||| 0-0 1-1",
        "tm= 0 0.5 lm= -2 ||| -4 ||| 0=0 ||| 0-0",
        "lm= -6 wt_Tür= 2 tm= 1 1 ||| -5 ||| 0=0 ||| ",
        values=_GROUPS,
    ),
    "moses-old": _bars(
        "lm: -1 tm: 2 3 ||| -3",
        "lm: -2 tm: 0 0.5 ||| -4",
        "lm: -6 tm: 1 1 wt_Tür: 2 ||| -5",
        values=_GROUPS,
    ),
    "moses-unlabelled": _bars("-1 2 ||| -3", "-2 0 ||| -4", "0 6 ||| -5", values=_BARE),
    "moses-no-total": _bars("F0= -1", "F0= -2", "F0= -6", values=_F0, totals=_NONE),
    "marian-glued": _bars("F0=-1 ||| -3", "F0=-2 ||| -4", "F0=-6 ||| -5", values=_F0),
    "marian-aligned": _bars(
        "0-0 1-1 ||| WordScores= -0.5 -0.5 ||| F0= -1 ||| -3",
        "0-0 ||| WordScores= -2 ||| F0= -2 ||| -4",
        "0-0 ||| WordScores= -1 -2 -3 ||| F0= -6 ||| -5",
        values=_F0,
    ),
    "marian-soft": _bars(
        "0.9,0.1 1e-05,1 ||| F0= -1 ||| -3",
        "0.9,0.1 ||| F0= -2 ||| -4",
        "1,0 ||| F0= -6 ||| -5",
        values=_F0,
    ),
    "marian-scored-twice": _bars(
        *(f"F0= {x} Score= 1 Score= 2 ||| {t}" for x, t in [(-1, -3), (-2, -4), (-6, -5)]),
        values=[own | {"Score": 1, "Score#2": 2} for own in _F0],
    ),
    "marian-score-in-alignment": _bars(
        "0-0 1-1 Score= -7 ||| F0= -1 ||| -3",
        "0-0 Score= -8 ||| F0= -2 ||| -4",
        "0-0 Score= -9 ||| F0= -6 ||| -5",
        values=_SCORED,
    ),
    "marian-score-in-word-scores": _bars(
        "WordScores= -1 -2 Score= -7 ||| F0= -1 ||| -3",
        "WordScores= -1 Score= -8 ||| F0= -2 ||| -4",
        "WordScores= -1 Score= -9 ||| F0= -6 ||| -5",
        values=_SCORED,
    ),
    "nematus": _bars("3", "4", "5", values=[{"@scores": x} for x in (3, 4, 5)], totals=(3, 4, 5)),
    "nematus-rescored": _bars("-1 2", "-2 0", "0 6", values=_BARE, totals=_NONE),
    "cdec": _bars(
        "lm=-1 Glue=1 ||| -3 ||| 0.2", "lm=-2 ||| -4 ||| 0.1", "w=2 ||| -5 ||| 1", values=_OMITTED
    ),
    "joshua-failed": _bars(
        "lm_0=-1.000 ||| -3.000",
        "lm_0=-2.000 ||| -4.000",
        " ||| 0.000",
        values=[{"lm_0": -1}, {"lm_0": -2}, {}],
        totals=(-3, -4, 0),
    ),
    "travatar": _bars("-3 ||| lm=-1 Glue=1", "-4 ||| lm=-2", "-5 ||| w=2", values=_OMITTED),
    "travatar-factors": Sample(
        "0 ||| red door |COL| JJ NN ||| -3 ||| lm=-1 ||| (S (x))\n",
        [(0, "red door", {"lm": -1}, -3)],
    ),
    "phrasal": _bars(
        "lm: -1E0 Glue: 1 ||| -3E0 ||| 0-0 1-1 |||",
        "lm: -2 ||| -4 ||| 0-0 |||",
        "w: 2 ||| -5 ||| 0-0 |||",
        values=_OMITTED,
    ),
    "odd-names": Sample("H-1 ||| a ||| run#2= 1 ||| 2\n", [("H-1", "a", {"run#2": 1}, 2)]),
    "id-text": Sample("0 ||| the red door\n0 |||\n1 ||| a ||| 1\n", _PLAIN),
    "plain": Sample("the red door\n\na ||| 1\n\n", [*_PLAIN, (1, "", {}, None)], 2),
    "opennmt": _scored("the red door\t-0.5\na | door\t-1\n\t0\nTür\t-2\n"),
    "opennmt-aligned": _scored(
        "the red door ||| 0-0 1-1\t-0.5\na | door ||| 0-0\t-1\n ||| \t0\nTür ||| 0-0\t-2\n"
    ),
    "ctranslate2": _scored("-0.5 ||| the red door\n-1 ||| a | door\n0 ||| \n-2 ||| Tür\n"),
    "ctranslate2-scoring": _scored(
        "-0.5 ||| the red door ||| -1 0\n-1 ||| a | door ||| -1\n0 |||  ||| 0\n-2 ||| Tür ||| -2\n"
    ),
    "fairseq-filtered": _scored(
        "H-1\t0\t\nH-1\t-2\tTür\nH-0\t-0.5\tthe red door\nH-0\t-1\ta | door\n", per_source=None
    ),
    "fairseq": Sample(
        "2024-01-01 | INFO | fairseq_cli.generate | loading model(s) from m.pt\n"
        "S-1\tTür\nT-1\t<<unk>>\nH-1\t-0.5\tdo@@ or\nD-1\t-0.5\tdoor\n"
        "P-1\t-1.0000 -0.2500 -0.2500\nA-1\t0-0\nH-1\t-2\t\nD-1\t-2\t\nP-1\t-2.0000\n"
        "S-0\teine\nH-0\t-1\ta\nD-0\t-1\ta\nP-0\t-1.5000 -0.5000\n"
        "Generate test with beam=2: BLEU4 = 1.00\n",
        [
            (0, "a", {"@scores": -1, "logprob": -2, "pieces": 2}, -1),
            (1, "door", {"@scores": -0.5, "logprob": -1.5, "pieces": 3}, -0.5),
            (1, "", {"@scores": -2, "logprob": -2, "pieces": 1}, -2),
        ],
    ),
    "sockeye": Sample(
        '{"score": 0.5, "scores": [[0.5, 9], [1, 9]], "sentence_id": 1, "text": "{[\\"", '
        '"translation": "T\\u00fcr", "translations": ["T\\u00fcr", "\\ud83d\\ude00 \\"a\\""]}\n'
        '{"score": -Infinity, "sentence_id": 2, "translation": ""}\n',
        [
            (1, "Tür", {"@scores": 0.5}, 0.5),
            (1, '😀 "a"', {"@scores": 1}, 1),
            (2, "", {"@scores": -np.inf}, -np.inf),
        ],
    ),
    "svmlight": Sample(
        "# made by hand\n0.5 qid:7 1:-2.5 5:3 # the red door\n0 qid:7 1:-3\n2 qid:3 0:1 #x:1\n",
        [
            (3, "x:1", {"0": 1}, None),
            (7, "the red door", {"1": -2.5, "5": 3}, None),
            (7, "", {"1": -3}, None),
        ],
    ),
    "json": Sample(
        '{"id": "b", "text": " if x:\\n\\t  a ||| b", "features": {"log p": -1, "tm": [2, 3]}, '
        '"score": -3, "references": ["a", "b\\nc"], "source": "s", "target": 1}\n'
        '{"more": {"id": ["}"]},"features":{"tm":[0,true],"log p":-2},"sparse":{"a=b":2},'
        '"score":-4,"text":"Tür","id":"7","references":"r","source":"","target":0.5}\n'
        '{"id": "\\u0062", "text": "", "features": {"log p": -6, "tm": [1e0, 0]}, "score": -5, '
        '"sparse": null, "target": 0}\n',
        [
            ("b", " if x:\n\t  a ||| b", {"log_p": -1, "tm_0": 2, "tm_1": 3}, -3),
            ("b", "", {"log_p": -6, "tm_0": 1}, -5),
            ("7", "Tür", {"log_p": -2, "tm_1": 1, "a=b": 2}, -4),
        ],
    ),
    "json-score-only": Sample(
        '{"id": 0, "text": "a", "score": -1}\n', [(0, "a", {"@scores": -1}, -1)]
    ),
}

# A list in Moses' format for which the weights of its tuners are known.
EXAMPLE = [
    "0 ||| the cat sat on a mat ||| LM0= -12.3456789 TM0= -1 -2 WT_cat= 1 ||| -3.1",
    "0 ||| the cat sat on the mat ||| LM0= -13 TM0= -1.5 -1 WT_the= 2 ||| -3.2",
    "0 |||  ||| LM0= -2 TM0= -9 -9 ||| -9",
    "1 ||| a dog barks at dusk ||| LM0= -8 TM0= -2 -2 ||| -2",
    "1 ||| a dog barks at night ||| LM0= -9 TM0= -1 -1 WT_night= 1 ||| -2.5",
]
EXAMPLE_REFS = ["the cat sat on the mat", "a dog barks at night"]
