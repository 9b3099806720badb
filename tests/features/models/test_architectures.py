"""Language models of the common architectures against their own losses, as trees or in batches."""

import json
import string

import numpy as np
import pytest
from tiny_models import (
    BART,
    END,
    GROUPED,
    LETTERS,
    SIZES,
    SOURCE,
    SPECIAL,
    START,
    T5,
    TEXTS,
    assert_close,
    letter_tokenizer,
    own_causal_score,
    own_score,
    record_calls,
    reranker,
    save,
    save_gpt2,
    save_t5,
    torch,
    transformers,
    values,
)

import listnet_fast as lf
from listnet_fast.features.models.networks.language_model import LanguageModel

# The settings of each beyond `SIZES`, and whether it takes a tree.
CAUSAL = {
    "GPT2LMHeadModel": ({}, True),
    "LlamaForCausalLM": (GROUPED, True),
    "Qwen2ForCausalLM": (GROUPED, True),
    "Qwen3ForCausalLM": (GROUPED, True),
    "MistralForCausalLM": (GROUPED, True),
    "MixtralForCausalLM": (GROUPED | {"num_local_experts": 3}, True),
    "Gemma2ForCausalLM": (GROUPED, True),
    "CohereForCausalLM": (GROUPED, True),  # like Gemma 2, it changes the logits of its output layer
    "GPTJForCausalLM": ({"rotary_dim": 4}, True),
    "Phi3ForCausalLM": ({}, True),
    "GPTNeoXForCausalLM": ({}, True),
    "OPTForCausalLM": ({"ffn_dim": 32, "word_embed_proj_dim": 16, "init_std": 0.3}, True),
    "XGLMForCausalLM": ({"ffn_dim": 32, "init_std": 0.3}, True),
    "BloomForCausalLM": ({}, False),  # its attention counts distances along the sequence
    "MptForCausalLM": ({}, False),
    "MambaForCausalLM": ({"state_size": 4}, False),  # it carries a state from token to token
}
SEQ2SEQ = {
    "T5ForConditionalGeneration": T5,
    "MT5ForConditionalGeneration": T5,
    "BartForConditionalGeneration": BART,
    "MarianMTModel": BART,
    "PegasusForConditionalGeneration": BART,
    "M2M100ForConditionalGeneration": BART,
}
PIECES = [(piece, -1.0) for piece in ["▁", *LETTERS]]
PROMPT = "german: {} english:"


@pytest.fixture
def trees(monkeypatch):
    return record_calls(monkeypatch, LanguageModel, "_of_tree")


def ids(text):
    return letter_tokenizer().encode(text)


@pytest.mark.parametrize("architecture", CAUSAL)
def test_a_causal_model_gives_its_own_loss(tmp_path, trees, architecture):
    settings, takes_tree = CAUSAL[architecture]
    tokenizer = letter_tokenizer("<s> $A")
    model = save(tmp_path, architecture, tokenizer, **SIZES | settings)
    ids = transformers.AutoTokenizer.from_pretrained(tmp_path).encode
    # Some tokenisers are rebuilt as their own class, so the tokens come from the saved one.
    given = ids(PROMPT.format(SOURCE))
    expected = [
        own_causal_score(model, given, [*ids(text, add_special_tokens=False), END])
        for text in TEXTS
    ]
    for batch_tokens, counts in ((512, {1}), (24, {2, 3})):
        trees.clear()
        assert_close(
            values(lf.neural(tmp_path, prompt=PROMPT), batch_tokens=batch_tokens), expected
        )
        assert len(trees) in (counts if takes_tree else {0})


@pytest.mark.parametrize("architecture", SEQ2SEQ)
def test_a_sequence_to_sequence_model_gives_its_own_loss(tmp_path, trees, architecture):
    model = save(tmp_path, architecture, letter_tokenizer("$A </s>"), **SEQ2SEQ[architecture])
    source, texts = [*ids(SOURCE), END], [[*ids(text), END] for text in TEXTS]
    for batch_tokens, counts in ((512, {1}), (24, {2, 3})):
        trees.clear()
        forward = values(lf.neural(tmp_path), batch_tokens=batch_tokens)
        assert_close(forward, [own_score(model, text, input_ids=source) for text in texts])
        assert len(trees) in counts
    backward = values(lf.neural(tmp_path, backward=True))
    assert_close(backward, [own_score(model, source, input_ids=text) for text in texts])


def own_score_given(model, source, labels):
    if model.config.is_encoder_decoder:
        return own_score(model, labels, input_ids=source)
    return own_causal_score(model, source, labels)


def long_list():
    """Its tree has some 300 nodes, and a run of 64 of them starts in the middle of a branch."""
    random = np.random.default_rng(0)
    return ["".join(random.choice(["the cat ", "the dog ", "a "], 7)) + "ran" for _ in range(10)]


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("GPT2LMHeadModel", SIZES | {"max_position_embeddings": 512}),
        ("LlamaForCausalLM", SIZES | GROUPED | {"max_position_embeddings": 512}),
        ("T5ForConditionalGeneration", T5),
        ("MarianMTModel", BART | {"max_position_embeddings": 512}),
    ],
)
@pytest.mark.parametrize("batch_tokens", [512, 200])
def test_the_nodes_of_a_large_tree_attend_to_few_others(
    tmp_path, monkeypatch, trees, architecture, settings, batch_tokens
):
    model, texts = save(tmp_path, architecture, letter_tokenizer(), **settings), long_list()
    expected = [own_score_given(model, ids(SOURCE), [*ids(text), END]) for text in texts]
    rank = reranker(lf.neural(tmp_path, prompt="{}"), batch_tokens=batch_tokens).rank
    rank(texts, source=SOURCE)  # the first list also tries the architecture
    trees.clear()
    calls = record_calls(monkeypatch, torch.nn.functional, "scaled_dot_product_attention")
    assert_close(rank(texts, source=SOURCE).scores, expected)
    assert max(len(call[0][1].tokens) for call in trees) > 150
    assert max(call[0][1].shape[2] for call in calls) <= 128


@pytest.mark.parametrize(
    ("architecture", "settings", "is_whole"),
    [
        ("PhiForCausalLM", SIZES, False),  # its output layer has a bias
        ("MarianMTModel", BART, False),  # it adds one afterwards
        ("Gemma2ForCausalLM", SIZES | GROUPED | {"final_logit_softcapping": 2.0}, True),
    ],
)
def test_a_large_vocabulary_is_scored_in_parts(
    tmp_path, monkeypatch, architecture, settings, is_whole
):
    tokenizer = letter_tokenizer()
    tokenizer.add_tokens([f"<{number}>" for number in range(1100)])
    model = save(tmp_path, architecture, tokenizer, **settings)
    for name, bias in model.state_dict().items():
        if name in ("lm_head.bias", "final_logits_bias"):
            bias.normal_()
    model.save_pretrained(tmp_path)
    ids = transformers.AutoTokenizer.from_pretrained(tmp_path).encode
    edges = tokenizer.convert_ids_to_tokens([511, 512, 1023, 1024, len(tokenizer) - 1])
    texts = ["a" + token for token in edges]
    expected = [own_score_given(model, ids(SOURCE), [*ids(text), END]) for text in texts]
    rank = reranker(lf.neural(tmp_path, prompt="{}")).rank
    rank(texts, source=SOURCE)
    products = record_calls(monkeypatch, torch.nn.functional, "linear")
    assert_close(rank(texts, source=SOURCE).scores, expected)
    widths = [len(weights) for (states, weights, *_), _ in products if states.numel()]
    assert (len(tokenizer) in widths) == is_whole


def test_a_causal_model_scores_backward(tmp_path):
    model = save_gpt2(tmp_path)
    expected = [own_causal_score(model, ids(f"{text}:"), [*ids(SOURCE), END]) for text in TEXTS]
    assert_close(values(lf.neural(tmp_path, backward=True, prompt="{}:")), expected)


@pytest.mark.parametrize(
    ("architecture", "settings", "wide_trees"),
    [
        # One counts its window along a branch, and one along all nodes.
        ("MistralForCausalLM", GROUPED | {"sliding_window": 48}, 1),
        (
            "GPTNeoForCausalLM",
            {"attention_types": [[["global", "local"], 1]], "window_size": 48},
            0,
        ),
    ],
)
def test_a_window_of_attention_takes_only_the_trees_that_fit(
    tmp_path, trees, architecture, settings, wide_trees
):
    model = save(tmp_path, architecture, letter_tokenizer(), **SIZES | settings)
    rank = reranker(lf.neural(tmp_path)).rank
    deep, wide = [x * 12 for x in ("a cat", "a dog")], [f"a {x} cat sat" for x in LETTERS[:20]]
    for texts, count in ((["a cat", "a dog"], 1), (deep, 0), (wide, wide_trees)):
        trees.clear()
        expected = [own_causal_score(model, [START], [*ids(text), END]) for text in texts]
        assert_close(rank(texts).scores, expected)
        assert len(trees) == count


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        # One drops the tokens that an expert has no room for; one routes by the mask's last row.
        (
            "SwitchTransformersForConditionalGeneration",
            T5 | {"num_decoder_layers": 2, "num_sparse_decoder_layers": 2, "expert_capacity": 24},
        ),
        ("NllbMoeForConditionalGeneration", BART | {"decoder_sparse_step": 1}),
    ],
)
def test_experts_that_would_route_a_tree_differently(tmp_path, architecture, settings):
    model = save(tmp_path, architecture, letter_tokenizer("$A </s>"), **settings, num_experts=2)
    texts = [letter + " cat sat" for letter in "abcdefghijkl"]
    expected = [own_score(model, [*ids(x), END], input_ids=[*ids(SOURCE), END]) for x in texts]
    assert_close(values(lf.neural(tmp_path), texts), expected)


def test_a_padding_token_in_one_text_moves_no_other(tmp_path):
    model = save(tmp_path, "M2M100ForConditionalGeneration", letter_tokenizer("$A </s>"), **BART)
    texts = ["<pad>a cat", "the cat"]
    expected = [own_score(model, [*ids(x), END], input_ids=[*ids(SOURCE), END]) for x in texts]
    assert_close(values(lf.neural(tmp_path), texts), expected)


def test_the_source_and_the_prompt_are_read_once_for_a_list(tmp_path, monkeypatch):
    for make, prompt in ((save_t5, None), (save_gpt2, PROMPT)):
        make(tmp_path / make.__name__)
        rank = reranker(lf.neural(tmp_path / make.__name__, prompt=prompt), batch_tokens=24).rank
        rank(TEXTS, source=SOURCE)  # the first list also tries the architecture
        looked_up = record_calls(monkeypatch, torch.nn.Embedding, "forward")
        rank(TEXTS, source=SOURCE)
        tokens = [call[0][1] for call in looked_up if call[0][0].num_embeddings == len(LETTERS) + 5]
        # Only the source has a "z".
        assert sum(int((x == ids("z")[0]).sum()) for x in tokens) == 1
        assert sum(x.numel() for x in tokens) < len(PROMPT.format(SOURCE)) + len("".join(TEXTS))


@pytest.mark.parametrize(
    ("template", "settings", "prompt", "given"),
    [
        ("<s> $A", {}, "", [START]),
        ("<s> $A", {}, "a:", [START, *ids("a:")]),
        ("<s> $A", {}, "<s>a:", [START, *ids("a:")]),
        ("$A", {}, "a:", ids("a:")),  # as SmolLM2 and GPT-2, which add none
        ("$A", {}, "", [START]),  # the first token must be predicted from something
        ("$A", {"bos_token": None}, "", [END]),
    ],
)
def test_the_start_token_is_the_one_that_the_tokeniser_adds(
    tmp_path, template, settings, prompt, given
):
    tokenizer = letter_tokenizer(template, **settings)
    sizes = SIZES | {"bos_token_id": tokenizer.bos_token_id}
    model = save(tmp_path, "LlamaForCausalLM", tokenizer, **sizes)
    expected = [own_causal_score(model, given, [*ids(text), END]) for text in TEXTS]
    assert_close(values(lf.neural(tmp_path, prompt=prompt)), expected)


def test_xglm_starts_with_its_end_token(tmp_path):
    tokenizer = transformers.XGLMTokenizer([*((token, 0.0) for token in SPECIAL), *PIECES])
    model = save(tmp_path, "XGLMForCausalLM", tokenizer, **SIZES | CAUSAL["XGLMForCausalLM"][0])
    rows = [tokenizer.encode(text) for text in TEXTS]
    assert rows[0][0] == END != tokenizer.bos_token_id
    expected = [own_causal_score(model, row[:1], [*row[1:], END]) for row in rows]
    assert_close(values(lf.neural(tmp_path)), expected)


def multilingual(kind, folder):
    """A tokeniser of this kind, its model's architecture, and two of its codes."""
    if kind == "nllb":
        tokens = [*SPECIAL, "▁", *LETTERS]
        tokenizer = transformers.NllbTokenizer({x: i for i, x in enumerate(tokens)}, [])
        return tokenizer, "M2M100ForConditionalGeneration", ("deu_Latn", "eng_Latn")
    if kind == "m2m":
        import sentencepiece

        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([LETTERS]),
            model_prefix=folder / "pieces",
            model_type="char",
            minloglevel=2,
        )
        tokens = [*SPECIAL, "▁", *LETTERS]
        (folder / "words").write_text(json.dumps({x: i for i, x in enumerate(tokens)}))
        tokenizer = transformers.M2M100Tokenizer(
            str(folder / "words"), str(folder / "pieces.model")
        )
        return tokenizer, "M2M100ForConditionalGeneration", ("de", "en")
    make = transformers.MBartTokenizer if kind == "mbart" else transformers.MBart50Tokenizer
    tokenizer = make([*((token, 0.0) for token in SPECIAL), *PIECES])
    return tokenizer, "MBartForConditionalGeneration", ("de_DE", "en_XX")


@pytest.mark.parametrize("kind", ["nllb", "m2m", "mbart", "mbart50"])
def test_the_language_token_is_given_and_not_scored(tmp_path, trees, kind):
    tokenizer, architecture, codes = multilingual(kind, tmp_path)
    model = save(tmp_path, architecture, tokenizer, **BART, vocab_size=len(tokenizer) + 120)

    def expected(given, scored, languages):
        tokenizer.src_lang, tokenizer.tgt_lang = languages
        encoded = tokenizer(given, text_target=scored)
        labels = encoded["labels"]
        if kind == "mbart":
            inputs, labels = [labels[-1], *labels[:-1]], [*labels[:-1], -100]
        else:
            inputs, labels = [END, *labels[:-1]], [-100, *labels[1:]]
        assert len(labels) == len(tokenizer.tokenize(scored)) + 2
        return own_score(model, labels, input_ids=encoded["input_ids"], decoder_input_ids=inputs)

    forward = values(lf.neural(tmp_path, languages=codes))
    assert_close(forward, [expected(SOURCE, text, codes) for text in TEXTS])
    assert len(trees) == 1
    backward = values(lf.neural(tmp_path, languages=codes, backward=True))
    assert_close(backward, [expected(text, SOURCE, codes[::-1]) for text in TEXTS])
    for languages in ((), (codes[0], "English"), ("German", codes[1]), ("d", "e")):
        with pytest.raises(lf.InputError, match="multilingual: give two of its codes"):
            values(lf.neural(tmp_path, languages=languages))


def test_fsmt_is_fed_its_target_in_the_targets_vocabulary(tmp_path):
    pytest.importorskip("sacremoses")
    pieces = [letter + end for letter in string.ascii_lowercase for end in ("", "</w>")]
    vocabularies = [
        {token: i for i, token in enumerate([*SPECIAL, *own])} for own in (pieces, pieces[::-1])
    ]
    for name, vocabulary in zip(("source", "target"), vocabularies, strict=True):
        (tmp_path / name).write_text(json.dumps(vocabulary))
    (tmp_path / "merges").write_text("")
    files = [str(tmp_path / name) for name in ("source", "target", "merges")]
    tokenizer = transformers.FSMTTokenizer(["de", "en"], *files)
    size = len(vocabularies[0])
    settings = BART | {"src_vocab_size": size, "tgt_vocab_size": size, "langs": ["de", "en"]}
    model = save(tmp_path, "FSMTForConditionalGeneration", tokenizer, **settings)
    source, expected = tokenizer.encode(SOURCE), []
    for text in TEXTS:
        labels = [*(vocabularies[1][piece] for piece in tokenizer.tokenize(text)), END]
        inputs = [END, *labels[:-1]]
        expected.append(own_score(model, labels, input_ids=source, decoder_input_ids=inputs))
    assert_close(values(lf.neural(tmp_path)), expected)


def test_an_end_token_is_scored_even_if_the_tokeniser_adds_none(tmp_path):
    model = save(tmp_path, "BartForConditionalGeneration", letter_tokenizer(), **BART)
    expected = [own_score(model, [*ids(text), END], input_ids=[END]) for text in TEXTS]
    assert_close(values(lf.neural(tmp_path), source=""), expected)


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_reduced_precision_is_near_and_not_equal(tmp_path, trees, precision):
    save_gpt2(tmp_path)
    exact, reduced = values(lf.neural(tmp_path)), values(lf.neural(tmp_path, precision=precision))
    assert 1e-4 < np.abs(reduced - exact).max() < 0.5
    assert len(trees) == 2


def test_weights_in_reduced_precision_run_in_single_precision(tmp_path):
    model = save_gpt2(tmp_path).bfloat16()
    model.save_pretrained(tmp_path)
    expected = [own_causal_score(model.float(), [START], [*ids(text), END]) for text in TEXTS]
    assert_close(values(lf.neural(tmp_path)), expected)


def test_a_text_may_fill_the_models_positions_and_no_more(tmp_path):
    model = save_gpt2(tmp_path, max_position_embeddings=40)
    texts = ["a" * 39, "b" * 39, "a" * 38 + "c"]
    expected = [own_causal_score(model, [START], ids(text)) for text in texts]
    with torch.no_grad():  # the end token is predicted from the last position, and is never read
        logits = model(torch.tensor([[START, *ids(text)] for text in texts])).logits[:, -1]
    assert_close(
        values(lf.neural(tmp_path), texts), expected + logits.log_softmax(1)[:, END].numpy()
    )
    with pytest.raises(lf.InputError, match=r'takes 40 tokens, but "a+" with its context has 41'):
        values(lf.neural(tmp_path), ["b", "a" * 40])


def test_a_masked_model_is_refused(tmp_path):
    save(tmp_path, "BertForMaskedLM", letter_tokenizer("<s> $A </s>"), **SIZES)
    with pytest.raises(lf.InputError, match="sees the tokens that it is to predict"):
        values(lf.neural(tmp_path))


@pytest.mark.parametrize(
    ("make", "settings", "cause"),
    [
        (save_gpt2, {"backward": True}, "--backward needs a --prompt with {}"),
        (save_gpt2, {"languages": "de,en"}, "--languages does not apply"),
        (save_t5, {"languages": "de,en"}, "--languages does not apply"),
        (save_t5, {"class_name": "good"}, "--class-name does not apply"),
        (save_t5, {"revision": "main"}, "--revision does not apply to the folder"),
    ],
)
def test_a_setting_that_would_have_no_effect_is_refused(tmp_path, make, settings, cause):
    make(tmp_path)
    with pytest.raises(lf.InputError, match=cause):
        values(lf.neural(tmp_path, **settings))
