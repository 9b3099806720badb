"""Sequence classifiers and sentence embeddings, against the same models on one text at a time."""

import json

import numpy as np
import pytest
from tiny_models import (
    BART,
    GROUPED,
    SIZES,
    SOURCE,
    T5,
    TEXTS,
    assert_close,
    letter_tokenizer,
    pair_tokenizer,
    save,
    torch,
    values,
)

import listnet_fast as lf

BERT = "BertForSequenceClassification"
CLASSES = {"id2label": {0: "wrong", 1: "right", 2: "neither"}}


def output(model, tokenizer, *texts):
    with torch.no_grad():
        return model(**tokenizer(*([text] for text in texts), return_tensors="pt"))


def logits(model, tokenizer, pairs):
    return torch.cat([output(model, tokenizer, *pair).logits for pair in pairs]).numpy()


PAIRS = [(SOURCE, text) for text in TEXTS]
AS_BART = letter_tokenizer("<s> $A </s>", "<s> $A </s> </s> $B </s>")


@pytest.mark.parametrize(
    ("architecture", "tokenizer", "settings"),
    [
        (BERT, pair_tokenizer(), SIZES),
        ("XLMRobertaForSequenceClassification", AS_BART, SIZES),
        (
            "DebertaV2ForSequenceClassification",
            pair_tokenizer(),
            SIZES | {"pooler_hidden_size": 16},
        ),
        ("BartForSequenceClassification", AS_BART, BART),
        ("LlamaForSequenceClassification", letter_tokenizer(), SIZES | GROUPED),
        # These two cannot find the end of a padded text, or see the padding.
        ("GPT2ForSequenceClassification", letter_tokenizer(), SIZES | {"pad_token_id": None}),
        ("FNetForSequenceClassification", pair_tokenizer(), SIZES),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_output_is_the_value_of_the_pair(tmp_path, architecture, tokenizer, settings):
    model = save(tmp_path, architecture, tokenizer, **settings, num_labels=1)
    expected = logits(model, tokenizer, PAIRS)[:, 0]
    assert np.ptp(expected) > 0.01
    assert_close(values(lf.neural(tmp_path)), expected)


def test_the_prompt_and_the_direction_decide_what_it_reads(tmp_path):
    model = save(tmp_path, BERT, pair_tokenizer(), **SIZES, num_labels=1)
    for settings, pairs in (
        ({"prompt": ""}, [(text,) for text in TEXTS]),
        ({"prompt": "q: {}"}, [(f"q: {SOURCE}", text) for text in TEXTS]),
        ({"backward": True}, [(text, SOURCE) for text in TEXTS]),
    ):
        expected = logits(model, pair_tokenizer(), pairs)[:, 0]
        assert_close(values(lf.neural(tmp_path, **settings)), expected)
    assert len(values(lf.neural(tmp_path, prompt=""), source=None)) == len(TEXTS)
    with pytest.raises(lf.InputError, match=r"needs the source sentences: .* --prompt ''"):
        values(lf.neural(tmp_path), source=None)


def test_a_reward_model_gets_its_chat_template(tmp_path):
    template = "<s>{% for m in messages %}{{ m.role }}:{{ m.content }}</s>{% endfor %}"
    tokenizer = letter_tokenizer("<s> $A", chat_template=template)
    model = save(tmp_path, "LlamaForSequenceClassification", tokenizer, **SIZES, num_labels=1)
    chats = [(f"user:{SOURCE}</s>assistant:{text}</s>",) for text in TEXTS]
    assert_close(values(lf.neural(tmp_path)), logits(model, tokenizer, chats)[:, 0])


@pytest.mark.parametrize(
    ("settings", "class_name", "place"),
    [({"num_labels": 2}, None, 1), ({"num_labels": 2}, "LABEL_0", 0), (CLASSES, "right", 1)],
)
def test_a_class_gives_its_log_odds(tmp_path, settings, class_name, place):
    model = save(tmp_path, BERT, pair_tokenizer(), **SIZES | settings)
    odds = np.exp(logits(model, pair_tokenizer(), PAIRS).astype(float))
    p = odds[:, place] / odds.sum(axis=1)
    assert_close(values(lf.neural(tmp_path, class_name=class_name)), np.log(p / (1 - p)))


def test_independent_outputs_give_their_own_logit(tmp_path):
    model = save(tmp_path, BERT, pair_tokenizer(), **SIZES | CLASSES, problem_type="regression")
    expected = logits(model, pair_tokenizer(), PAIRS)[:, 2]
    assert_close(values(lf.neural(tmp_path, class_name="neither")), expected)


@pytest.mark.parametrize(
    ("saved", "given", "cause"),
    [
        (CLASSES, {}, "needs one of wrong, right, neither as --class-name"),
        (CLASSES, {"class_name": "good"}, "needs one of wrong, right, neither"),
        ({"num_labels": 1}, {"class_name": "LABEL_0"}, "has one output"),
        ({"num_labels": 1}, {"languages": "de,en"}, "--languages does not apply"),
    ],
)
def test_settings_that_do_not_suit_a_classifier(tmp_path, saved, given, cause):
    save(tmp_path, BERT, pair_tokenizer(), **SIZES | saved)
    with pytest.raises(lf.InputError, match=cause):
        values(lf.neural(tmp_path, **given))


def test_robertas_first_two_positions_are_not_for_text(tmp_path):
    settings = SIZES | {"max_position_embeddings": 34}
    save(tmp_path, "RobertaForSequenceClassification", AS_BART, **settings)
    spec = lf.neural(tmp_path, prompt="")
    assert np.isfinite(values(spec, ["a" * 30])).all()
    with pytest.raises(lf.InputError, match="takes 32 tokens"):
        values(spec, ["a" * 31])


def add_modules(folder, **modules):
    """Writes the files of sentence-transformers for these modules, each with its settings."""
    listed = [{"path": "", "type": "sentence_transformers.models.Transformer"}]
    for number, (kind, settings) in enumerate(modules.items(), 1):
        listed.append({"path": f"{number}_{kind}", "type": f"sentence_transformers.models.{kind}"})
        (folder / listed[-1]["path"]).mkdir()
        (folder / listed[-1]["path"] / "config.json").write_text(json.dumps(settings))
    (folder / "modules.json").write_text(json.dumps(listed))


def cosines(model, tokenizer, embed, prompt=""):
    source, *texts = (
        embed(output(model, tokenizer, prompt + text).last_hidden_state[0]).numpy()
        for text in (SOURCE, *TEXTS)
    )
    return texts @ source / np.linalg.norm(texts, axis=1) / np.linalg.norm(source)


def mean(states):
    return states.mean(dim=0)


@pytest.mark.parametrize(
    ("pooling", "embed"),
    [
        (None, mean),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}, mean),
        ({"pooling_mode_cls_token": True}, lambda states: states[0]),
        ({"pooling_mode": "lasttoken"}, lambda states: states[-1]),
        ({"pooling_mode": "weightedmean"}, lambda x: torch.arange(1.0, len(x) + 1) @ x),
        (
            {"pooling_mode_mean_sqrt_len_tokens": True, "pooling_mode_max_tokens": True},
            lambda x: torch.cat([x.amax(dim=0), x.sum(dim=0) / len(x) ** 0.5]),
        ),
    ],
)
def test_the_similarity_is_the_cosine_of_the_models_own_pooling(tmp_path, pooling, embed):
    model = save(tmp_path, "BertModel", pair_tokenizer(), **SIZES)
    if pooling:
        add_modules(tmp_path, Pooling=pooling, Normalize={})
    assert_close(values(lf.embedding(tmp_path)), cosines(model, pair_tokenizer(), embed))


def test_an_encoder_of_t5_with_a_projection_and_a_prompt(tmp_path):
    from safetensors.torch import save_file

    tokenizer = letter_tokenizer("$A </s>")
    model = save(tmp_path, "T5EncoderModel", tokenizer, **T5)
    dense = {"activation_function": "torch.nn.modules.activation.Tanh"}
    add_modules(tmp_path, Pooling={"pooling_mode": "mean"}, Dense=dense)
    weight, bias = torch.randn(5, 16), torch.randn(5)
    with pytest.raises(lf.InputError, match=r'"2_Dense" is no plain linear layer'):
        values(lf.embedding(tmp_path))
    save_file(
        {"linear.weight": weight, "linear.bias": bias}, tmp_path / "2_Dense/model.safetensors"
    )
    expected = cosines(model, tokenizer, lambda x: torch.tanh(weight @ mean(x) + bias), "query: ")
    assert_close(values(lf.embedding(tmp_path, prompt="query: {}")), expected)
    own = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}
    (tmp_path / "config_sentence_transformers.json").write_text(json.dumps(own))
    assert_close(values(lf.embedding(tmp_path)), expected)


def test_what_an_embedding_cannot_do_is_refused(tmp_path):
    save(tmp_path, "BertModel", pair_tokenizer(), **SIZES)
    with pytest.raises(lf.InputError, match=r"needs {} for the text"):
        values(lf.embedding(tmp_path, prompt="query: "))
    add_modules(tmp_path, Pooling={"pooling_mode": "mean"}, LSTM={})
    with pytest.raises(lf.InputError, match='"2_LSTM" is of no supported kind'):
        values(lf.embedding(tmp_path))
