"""How a Hugging Face model is found, recorded and loaded, through the commands."""

import gc
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from large import shrink
from planted import write_lines
from tiny_models import (
    SIZES,
    letter_tokenizer,
    pair_tokenizer,
    record_calls,
    save,
    save_gpt2,
    save_t5,
    torch,
    transformers,
    values,
)

import listnet_fast as lf
from listnet_fast.features.models.networks.network import Network
from listnet_fast.features.models.networks.scorer import TextScorer

TRAIN = ("train", "--nbest", "dev.nbest", "--ref", "dev.ref")
TEST = ("--test-nbest", "test.nbest", "--test-ref", "test.ref")


@pytest.fixture
def sources(tmp_path, dev, heldout):
    for name, data in (("dev", dev), ("test", heldout)):
        write_lines(tmp_path / f"{name}.src", [reference[::-1] for reference in data.refs])


def recorded(path):
    features = json.loads(Path(path).read_text())["reading"]["features"][1:]
    return {feature["label"]: feature["options"] for feature in features}


def edit_json(path, **changes):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | changes))


def test_a_model_file_computes_the_features_of_several_models(run, sources, monkeypatch):
    save_gpt2("project/gpt2")
    save_t5("project/t5")
    save("project/judge", "BertForSequenceClassification", pair_tokenizer(), **SIZES)
    save("project/bert", "BertModel", pair_tokenizer(), **SIZES)
    models = (
        "--neural project/gpt2 --neural project/t5 --prompt x:{} --neural project/t5 --backward "
        "--neural project/judge --top 4 --embedding project/bert"
    ).split()
    loads = record_calls(monkeypatch, Network, "__init__")
    run(*TRAIN, "--src", "dev.src", *models, *TEST, "--test-src", "test.src", "--out", "project/m")
    assert len(loads) == 4
    options = recorded("project/m")
    assert list(options) == ["gpt2", "t5", "backward", "judge", "similarity"]
    assert options["t5"].keys() == {"model", "sha256", "prompt", "precision"}
    assert (options["t5"]["model"], options["judge"]["top"]) == ("t5", 4)
    files = ("--nbest", "test.nbest", "--src", "test.src")
    run("features", *files, *models, "--out", "more")
    weights = lf.Model.load("project/m").weights
    by_hand = lf.Model({x[1:] if x[1:] in options else x: value for x, value in weights.items()})
    os.rename("project", "moved")
    computed = lf.predict("moved/m", lf.Input("test.nbest", src="test.src"))
    np.testing.assert_allclose(*map(np.concatenate, (computed, lf.predict(by_hand, "more"))))
    assert run("rescore", "--model", "moved/m", *files).lines == lf.choose(by_hand, "more")


def test_a_changed_or_missing_folder_is_refused_by_name(run, dev):
    save_gpt2("lm")
    run(*TRAIN, "--neural", "lm", "--out", "m.json")
    rescore = ("rescore", "--model", "m.json", "--nbest", "dev.nbest")
    Path("lm/README.md").write_text("This changes no value.")
    run(*rescore)
    shutil.copytree("lm", "original")
    for change in (
        lambda: save_gpt2("lm", seed=1),
        lambda: edit_json("lm/tokenizer_config.json", eos_token="<s>"),
    ):
        shutil.copytree("original", "lm", dirs_exist_ok=True)
        change()
        assert "lm has changed since the weight of forward" in run(*rescore, fails=True).err
    shutil.rmtree("lm")
    assert "lm is missing, and the feature forward needs it" in run(*rescore, fails=True).err


def test_no_output_changes_the_folder(run, dev):
    save_gpt2("lm")
    for output in ("lm/model.safetensors", "lm/m.json"):
        said = run(*TRAIN, "--neural", "lm", "--out", output, fails=True).err
        assert "would change the model in lm" in said


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Puts a commit of a model into the hub's own cache, as its main branch, and goes offline."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repository = tmp_path / "hub/models--someone--lm"

    def add(commit):
        save_gpt2(repository / "snapshots" / commit, seed=int(commit[0]))
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs/main").write_text(commit)
        return repository / "snapshots" / commit

    return add


def test_a_model_from_the_hub_stays_at_its_commit(run, dev, publish):
    first = publish("1" * 40)
    assert "Fetching" not in run(*TRAIN, "--neural", "someone/lm", "--out", "m.json").err
    options = recorded("m.json")["forward"]
    assert (options["model"], options["revision"]) == ("someone/lm", "1" * 40)
    before = np.concatenate(lf.predict("m.json", "dev.nbest"))
    second = publish("2" * 40)
    assert np.array_equal(values(lf.neural("someone/lm")), values(lf.neural(second)))
    shutil.copytree(second, "someone/lm")  # a folder of that name does not take its place
    assert np.array_equal(np.concatenate(lf.predict("m.json", "dev.nbest")), before)
    shutil.rmtree(first)
    with pytest.raises(lf.InputError, match=f'"someone/lm": .* its revision {"1" * 40}'):
        lf.Reranker("m.json")
    with pytest.raises(lf.InputError, match="no such folder, and the hub does not give it"):
        values(lf.neural("someone/else"))


def pickled(folder, name="pytorch_model.bin"):
    torch.save(save_gpt2(folder).state_dict(), folder / name)
    (folder / "model.safetensors").unlink()


def pickled_shard(folder):
    pickled(folder, "model-1.bin")
    index = {"metadata": {}, "weight_map": {"lm_head.weight": "model-1.bin"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))


def pickled_by_name(folder):
    pickled(folder, "adapter_model.bin")
    save_gpt2(folder)
    edit_json(folder / "config.json", transformers_weights="adapter_model.bin")


def with_own_code(folder, **changes):
    (folder / "own.py").write_text("raise SystemExit('the code was run')")
    auto_map = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    edit_json(folder / "config.json", auto_map=auto_map, architectures=["Own"], **changes)


def without(*names):
    return lambda folder: [(folder / name).unlink() for name in names]


def without_output_layer(folder):
    save(folder, "GPT2Model", letter_tokenizer(), **SIZES, tie_word_embeddings=False)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (pickled, "a pickle such as pytorch_model.bin is never read"),
        (pickled_shard, "a pickle"),
        (pickled_by_name, "a pickle"),
        (with_own_code, "code of its own, which is never run"),
        (lambda folder: with_own_code(folder, model_type="own"), "code of its own"),
        (lambda folder: (folder / "adapter_config.json").write_text("{}"), "an adapter"),
        (lambda x: edit_json(x / "config.json", quantization_config={"bits": 4}), "quantised"),
        (without("config.json"), "no config.json"),
        (without("tokenizer.json", "tokenizer_config.json"), "no tokeniser"),
        (lambda folder: (folder / "config.json").write_text("{"), "config.json is damaged"),
        (lambda folder: os.truncate(folder / "model.safetensors", 999), "cannot load the model"),
        (without_output_layer, "lacks lm_head"),
    ],
)
def test_what_is_not_loaded(run, dev, tmp_path, monkeypatch, damage, cause):
    save_gpt2("lm")
    damage(tmp_path / "lm")
    unpickled = record_calls(monkeypatch, torch, "load")
    said = run("features", "--nbest", "dev.nbest", "--neural", "lm", fails=True).err
    assert cause in said and said.count("\n") == 1 and not unpickled


def test_shards_load_and_attention_code_that_is_named_does_not(tmp_path):
    model = save_gpt2(tmp_path)
    expected = values(lf.neural(tmp_path))
    (tmp_path / "model.safetensors").unlink()
    model.save_pretrained(tmp_path, max_shard_size="10KB")
    edit_json(tmp_path / "config.json", attn_implementation="someone/kernel")
    assert np.array_equal(values(lf.neural(tmp_path)), expected)


def test_no_layer_is_replaced_by_code_from_the_hub(tmp_path, monkeypatch):
    save_gpt2(tmp_path)
    monkeypatch.setenv("USE_HUB_KERNELS", "YES")
    replaced = record_calls(monkeypatch, transformers.modeling_utils, "kernelize")
    values(lf.neural(tmp_path))
    assert not replaced
    transformers.AutoModelForCausalLM.from_pretrained(tmp_path)  # the process keeps its setting
    assert replaced


def test_a_device_that_is_not_there(tmp_path):
    save_gpt2(tmp_path)
    with pytest.raises(lf.InputError, match=r"cannot load the model .*abacus"):
        values(lf.neural(tmp_path), device="abacus")


def test_the_process_keeps_its_own_threads(tmp_path):
    save_gpt2(tmp_path)
    before = torch.get_num_threads()
    values(lf.neural(tmp_path), threads=before + 1)
    assert torch.get_num_threads() == before


def test_capitals_are_lowered_and_subwords_undone(run):
    save_gpt2("lm")

    def scores(texts, *flags):
        write_lines("nbest", [f"0 ||| {text} ||| x= 1" for text in texts])
        lines = run("features", "--nbest", "nbest", "--neural", "lm", *flags).lines
        return [line.split()[-1] for line in lines]

    expected = scores(["a cat", "a dog"])
    assert scores(["A CAT", "A DOG"]) == expected != scores(["A CAT", "A DOG"], "--case", "keep")
    assert scores(["a c@@ at", "a dog"], "--subwords", "undo") == expected


def test_the_same_bytes_on_threads_on_disk_from_the_cache_and_on_workers(run, dev, monkeypatch):
    distributed = pytest.importorskip("distributed")
    # One text stands in many lists, each of which rounds it in its own way.
    write_lines(
        "dev.nbest",
        [
            *dev.lines(),
            *(f"{i} ||| w1 w2 ||| good= -30 bad= 0 noise= 0 0 ||| -2" for i in range(60)),
        ],
    )
    settings = {"processes": True, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        os.makedirs("elsewhere")  # the workers stay where they started
        monkeypatch.chdir("elsewhere")
        save_gpt2("lm")

        def trained(*flags):
            files = ("--nbest", "../dev.nbest", "--ref", "../dev.ref")
            return run("train", *files, "--neural", "lm", "--out", "-", *flags).out

        expected = trained("--threads", 1)
        shrink(monkeypatch)
        assert trained("--threads", 2, "--cache", "cache") == expected
        for lists in Path("cache").glob("*.lists"):
            lists.unlink()
        assert trained("--cache", "cache") == expected
        assert trained("--scheduler", cluster.scheduler_address) == expected
        gc.collect()  # closes the client
        monkeypatch.setattr("listnet_fast.executors.budget.Budget.holds", lambda *_: False)
        assert trained("--max-memory", "8G") == expected


def test_a_comparison_scores_each_text_once_and_a_full_cache_needs_no_pytorch(
    run, dev, heldout, monkeypatch
):
    save_gpt2("lm")
    calls = record_calls(monkeypatch, TextScorer, "scores")
    compare = ("compare", *TRAIN[1:], *TEST, "--neural", "lm", "--methods", "listnet,mert")
    run(*compare, "--cache", "cache")
    scored = [text for (_, texts, _), _ in calls for text in texts]
    assert sorted(scored) == sorted(x for own in dev.texts + heldout.texts for x in set(own))
    train = [*TRAIN, *TEST, "--neural", "lm", "--metric", "wer", "--cache", "cache", "--out", "m"]
    code = f"import sys; from listnet_fast import cli; assert not cli.run({train})"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)
    calls.clear()
    run(*compare, "--precision", "bfloat16", "--cache", "cache")
    assert len(calls) == 120
