"""Model scores against the models' own losses. Set LISTNET_MODELS=1 to download and run them."""

import os

import numpy as np
import pytest
from planted import write_lines

from listnet_fast.errors import InputError

if not os.environ.get("LISTNET_MODELS"):
    pytest.skip("LISTNET_MODELS is not set", allow_module_level=True)

import torch
import transformers

from listnet_fast.features.models.language_model import LanguageModel

CAUSAL, TRANSLATOR = "distilbert/distilgpt2", "google-t5/t5-small"
TEXTS = ["Das Haus ist klein.", "", "Ein Haus", "Das kleine Haus am Meer ist alt.", "Ein Haus"]
CONTEXTS = ["The house is small.", "Yes", "A house", "", "A house"]


def own_score(model, labels, counted, **inputs):
    tensors = {name: torch.tensor([ids]) for name, ids in {**inputs, "labels": labels}.items()}
    with torch.no_grad():
        return -float(model(**tensors).loss) * counted


def assert_scores(name, contexts, expected):
    model, done = LanguageModel(name), []
    for model.batch_tokens in (1, 1024):
        found = model.log_probabilities(contexts, TEXTS, done.append)
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-4)
    assert (len(done), done[-1], sum(done)) == (5, 5, 10)


def test_a_causal_model_gives_its_own_loss():
    model = transformers.AutoModelForCausalLM.from_pretrained(CAUSAL)
    tokenizer = transformers.AutoTokenizer.from_pretrained(CAUSAL)
    expected = []
    for context, text in zip(CONTEXTS, TEXTS, strict=True):
        given = [tokenizer.bos_token_id, *tokenizer.encode(context)]
        scored = [*tokenizer.encode(f" {text}" if context else text), tokenizer.eos_token_id]
        labels = [-100] * len(given) + scored
        expected.append(own_score(model, labels, len(scored), input_ids=given + scored))
    assert_scores(CAUSAL, [context and f"{context} " for context in CONTEXTS], expected)


def test_a_sequence_to_sequence_model_gives_its_own_loss():
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(TRANSLATOR)
    encode = transformers.AutoTokenizer.from_pretrained(TRANSLATOR).encode
    expected = [
        own_score(model, encode(text), len(encode(text)), input_ids=encode(context))
        for context, text in zip(CONTEXTS, TEXTS, strict=True)
    ]
    assert_scores(TRANSLATOR, CONTEXTS, expected)


def test_a_text_beyond_the_models_positions_is_refused():
    with pytest.raises(InputError, match="takes 1024 tokens"):
        LanguageModel(CAUSAL).log_probabilities([""], ["a " * 1100])


def test_a_masked_model_is_refused():
    with pytest.raises(InputError, match="sees the tokens that it is to predict"):
        LanguageModel("sentence-transformers/all-MiniLM-L6-v2")


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot load the model"):
        LanguageModel(str(tmp_path))


def test_the_command_adds_forward_and_backward_scores(run):
    write_lines("nbest", [f"{n // 3} ||| {text} ||| x= 1" for n, text in enumerate(TEXTS)])
    write_lines("src", CONTEXTS[:2])
    model = ("--src", "src", "--neural", TRANSLATOR, "--prompt", "say: {}")
    run("features", "--nbest", "nbest", *model, "--out", "more")
    lines = run("features", "--nbest", "more", *model, "--backward").lines
    assert {tuple(line.split()[-4::2]) for line in lines} == {("forward=", "backward=")}
    score, sources = LanguageModel(TRANSLATOR).log_probabilities, np.repeat(CONTEXTS[:2], [3, 2])
    expected = [
        score([f"say: {text}" for text in given], list(map(str, scored)))
        for given, scored in ((sources, TEXTS), (TEXTS, sources))
    ]
    found = np.array([line.split()[-3::2] for line in lines], float)
    np.testing.assert_allclose(found.T, expected, rtol=1e-5)


def save_tiny(folder, kind, tokenizer, **sizes):
    kind(kind.config_class(vocab_size=len(tokenizer), **sizes)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def test_a_multilingual_model_needs_its_languages(tmp_path):
    kind, sizes = (
        transformers.M2M100ForConditionalGeneration,
        {"encoder_layers": 1, "decoder_layers": 1},
    )
    folder = save_tiny(tmp_path, kind, transformers.NllbTokenizer(), d_model=16, **sizes)
    for languages in ((), ("eng_Latn", "German")):
        with pytest.raises(InputError, match="multilingual"):
            LanguageModel(folder, languages=languages)
    german, french = (
        LanguageModel(folder, languages=("eng_Latn", code)).log_probabilities([""], [""])
        for code in ("deu_Latn", "fra_Latn")
    )
    assert german != french


def test_a_model_without_its_output_layer_is_refused(tmp_path):
    kind, tokenizer = transformers.GPT2Model, transformers.AutoTokenizer.from_pretrained(CAUSAL)
    folder = save_tiny(tmp_path, kind, tokenizer, n_embd=12, n_layer=1, tie_word_embeddings=False)
    with pytest.raises(InputError, match="lacks lm_head"):
        LanguageModel(folder)
