"""Real models against their own outputs. Set LISTNET_MODELS=1 to download and run them.

tests/features/models has the same for many architectures, with tiny models and no downloads."""

import os

import numpy as np
import pytest
from planted import write_lines

if not os.environ.get("LISTNET_MODELS"):
    pytest.skip("LISTNET_MODELS is not set", allow_module_level=True)

import torch
import transformers

SOURCE = "The house is small."
TEXTS = ["Das Haus ist klein.", "", "Das Haus ist sehr klein.", "Ein Haus", "The house is tiny."]


@pytest.fixture
def scores(run):
    write_lines("nbest", [f"0 ||| {text} ||| x= 1" for text in TEXTS])
    write_lines("src", [SOURCE])

    def features(*flags):
        done = run("features", "--nbest", "nbest", *flags)
        assert not done.err
        return [float(line.split()[-1]) for line in done.lines]

    return features


def load(kind, name):
    model = getattr(transformers, kind).from_pretrained(name, dtype=torch.float32)
    return model.requires_grad_(False), transformers.AutoTokenizer.from_pretrained(name)


def own_score(model, inputs, labels):
    loss = model(torch.tensor([inputs]), labels=torch.tensor([labels])).loss
    return -float(loss) * sum(label != -100 for label in labels)


@pytest.mark.parametrize("name", ["distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_a_causal_model_gives_its_own_loss(scores, name):
    model, tokenizer = load("AutoModelForCausalLM", name)
    for flags, given, space in (
        ((), [tokenizer.bos_token_id], ""),
        (("--src", "src", "--prompt", "{} German: "), tokenizer.encode(f"{SOURCE} German:"), " "),
    ):
        rows = [[*tokenizer.encode(space + text), tokenizer.eos_token_id] for text in TEXTS]
        expected = [own_score(model, given + row, [-100] * len(given) + row) for row in rows]
        np.testing.assert_allclose(scores("--neural", name, *flags), expected, atol=1e-3)


def test_a_sequence_to_sequence_model_gives_its_own_loss(scores):
    model, tokenizer = load("AutoModelForSeq2SeqLM", "google-t5/t5-small")
    flags, encode = ("--src", "src", "--neural", "google-t5/t5-small"), tokenizer.encode
    forward = [own_score(model, encode(SOURCE), encode(text)) for text in TEXTS]
    np.testing.assert_allclose(scores(*flags), forward, atol=1e-3)
    backward = [own_score(model, encode(text), encode(SOURCE)) for text in TEXTS]
    np.testing.assert_allclose(scores(*flags, "--backward"), backward, atol=1e-3)


def test_a_cross_encoder_gives_its_logit(scores):
    name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    model, tokenizer = load("AutoModelForSequenceClassification", name)
    pairs = tokenizer([SOURCE] * len(TEXTS), TEXTS, padding=True, return_tensors="pt")
    expected = model(**pairs).logits[:, 0]
    np.testing.assert_allclose(scores("--src", "src", "--neural", name), expected, atol=1e-3)


def test_an_embedding_model_finds_the_paraphrase_and_is_no_language_model(run, scores):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    *others, paraphrase = scores("--src", "src", "--embedding", name)
    assert max(others) < 0.5 < 0.8 < paraphrase < 1
    refusal = run("features", "--nbest", "nbest", "--neural", name, fails=True).err
    assert "sees the tokens that it is to predict" in refusal
