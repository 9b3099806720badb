"""Tiny random models of real architectures, saved with tokenisers that need no download."""

import string

import numpy as np
import pytest

import listnet_fast as lf
from listnet_fast.lists.preprocessing import Preprocessing

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
tokenizers = pytest.importorskip("tokenizers")

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
START, PAD, END, UNKNOWN = range(4)
LETTERS = string.ascii_lowercase + string.digits + ".:"
# As in an n-best list they share prefixes; one is a prefix of another, and one is empty.
TEXTS = ["the cat sat", "the cat sat down", "the dog sat", "", "a cat", "the cat ran off", "a"]
SOURCE = "die katze sass"

# Each architecture has its own names for some of these, and ignores the others.
SIZES = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "max_position_embeddings": 256,
    "initializer_range": 0.3,  # the usual 0.02 would give every token nearly the same logit
    "bos_token_id": START,
    "pad_token_id": PAD,
    "eos_token_id": END,
}
GROUPED = {"num_key_value_heads": 1, "head_dim": 8}
BART = {
    "d_model": 16,
    "encoder_layers": 1,
    "decoder_layers": 2,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 32,
    "decoder_ffn_dim": 32,
    "max_position_embeddings": 256,
    "init_std": 0.3,
    "decoder_start_token_id": END,
    "pad_token_id": PAD,
    "eos_token_id": END,
}
T5 = {
    "d_model": 16,
    "d_kv": 8,
    "d_ff": 32,
    "num_layers": 2,
    "num_heads": 2,
    "decoder_start_token_id": PAD,
    "pad_token_id": PAD,
    "eos_token_id": END,
}


def letter_tokenizer(single="$A", pair="$A $B:1", **settings):
    """One token for each character, inside the special tokens of a template."""
    vocabulary = {token: i for i, token in enumerate([*SPECIAL, " ", *LETTERS])}
    core = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], unk_token="<unk>"))
    core.post_processor = tokenizers.processors.TemplateProcessing(
        single=single, pair=pair, special_tokens=[("<s>", START), ("</s>", END)]
    )
    usual = dict(zip(("bos_token", "pad_token", "eos_token", "unk_token"), SPECIAL, strict=True))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, **usual | settings)


def pair_tokenizer():
    """As BERT's, with a type for each text of a pair."""
    names = ["input_ids", "token_type_ids", "attention_mask"]
    return letter_tokenizer("<s> $A </s>", "<s> $A </s> $B:1 </s>:1", model_input_names=names)


def save(folder, architecture, tokenizer, seed=0, **settings):
    """Writes the model and its tokeniser to the folder, and returns the model."""
    kind = getattr(transformers, architecture)
    torch.manual_seed(seed)
    model = kind(kind.config_class(**{"vocab_size": len(tokenizer)} | settings)).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model


def save_gpt2(folder, seed=0, **settings):
    return save(folder, "GPT2LMHeadModel", letter_tokenizer(), seed, **SIZES | settings)


def save_t5(folder):
    return save(folder, "T5ForConditionalGeneration", letter_tokenizer("$A </s>"), **T5)


def own_score(model, labels, **inputs):
    """Minus the model's own loss on one text, times the number of tokens in that mean."""
    tensors = {name: torch.tensor([ids]) for name, ids in {**inputs, "labels": labels}.items()}
    with torch.no_grad():
        return -float(model(**tensors).loss) * sum(label != -100 for label in labels)


def own_causal_score(model, given, scored):
    return own_score(model, [-100] * len(given) + scored, input_ids=given + scored)


def reranker(spec, **runtime):
    """One whose scores are the values of this feature."""
    model = lf.Model({spec.name: 1.0}, preprocessing=Preprocessing(features=(spec,)))
    return lf.Reranker(model, **runtime)


def values(spec, texts=TEXTS, source=SOURCE, **runtime):
    return reranker(spec, **runtime).rank(texts, source=source).scores


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=2e-5, atol=2e-5)


def record_calls(monkeypatch, owner, name):
    """A list that gets the arguments and the keywords of every call of a function or method."""
    calls, original = [], getattr(owner, name)

    def recording(*arguments, **keywords):
        calls.append((arguments, keywords))
        return original(*arguments, **keywords)

    monkeypatch.setattr(owner, name, recording)
    return calls
