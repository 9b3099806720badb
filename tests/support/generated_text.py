"""Seeded, deliberately awkward text."""

import random

SPACES = [chr(c) for c in range(0x3001) if chr(c).isspace()]
PIECES = [
    *"the cat sat on a mat The CAT İ ß Σ ΟΔΟΣ naïve".split(),
    *"internationalisation internationalisations".split(),
    *"0 1 42 3.5 1,000 . . , , .. ... - - -- ' ! ? ( ) / : ; @ [ ` { ~ _ | $ % * +".split(),
    *"&amp; &quot; &lt; &gt; &amp;lt; &apos; & < <skipped> <skip -\n".split(" "),
    *"中 文 。 ， の ก \u2014 \u2a6e \u200b \ufeff \x00 \x7f \x1b 😀 \U00020000 é".split(" "),
]


def sentence(rng: random.Random, most: int = 24) -> str:
    parts = []
    for _ in range(rng.randint(0, most)):
        parts.append(rng.choice(PIECES) if rng.random() < 0.97 else chr(rng.randrange(0xD800)))
        parts.append(rng.choices(["", " ", "  ", rng.choice(SPACES)], [6, 12, 1, 1])[0])
    return "".join(parts)


def edited(rng: random.Random, text: str) -> str:
    start = rng.randint(0, len(text))
    return text[:start] + sentence(rng, 2) + text[start + rng.randint(0, 8) :]


def lists(seed: int, count: int, most: int = 24) -> tuple[list[list[str]], list[list[str]]]:
    """Hypotheses that share prefixes with each other and n-grams with one to three references."""
    rng = random.Random(seed)
    hyps, refs = [], []
    for _ in range(count):
        texts = [sentence(rng, most)]
        for _ in range(rng.randint(0, 10)):
            texts.append(edited(rng, rng.choice(texts)))
        hyps.append([*texts, rng.choice(["", " ", texts[-1]])])
        refs.append([edited(rng, rng.choice(texts)) for _ in range(rng.randint(1, 3))])
    return hyps, refs
