"""Every option of `train` gives the same model, or the same refusal, in the command and the API."""

import inspect
import shlex
from pathlib import Path

import numpy as np
import pytest
from planted import write_lines

import listnet_fast as lf
from listnet_fast.pipelines.train import ReadOptions
from listnet_fast.tuners.options import METHODS

SGD = {"batches": np.int64(200)}
ACCEPTED = [
    {},
    {"metric": "chrf", "lowercase": np.True_},
    {"tokenize": "char", "subwords": "keep", "trust_refs": True},
    {"text_norm": "basic", "trust_texts": True, "trust_model": True, "allow_overlap": True},
    {"solver": "exact", "rate": 9, "epochs": 2, "allow_unused": True},
    {"add": "consensus,words", "l2": np.logspace(-2, 0, 3)[0]},
    {"add": "votes", "answer": r"w(\d)"},
    {"add": "length", "backend": "numpy"},
    {"decoder_only": True, "threads": np.int32(1), "max_memory": "1G"},
    {"cache": Path("cache"), "device": "cpu", "batch_tokens": 9, "allow_unused": True},
    {"init": Path("start"), "freeze": "@length,good"},
    {"pure": True, "temperature": np.float32(2)},
    {"solver": "sgd", "batch_size": 3.0, "rate": 0.01, "seed": np.uint8(4), **SGD},
    {"normalize": "scores", "range": 3},
    {"preset": "paper", "decoder_only": True, **SGD},
    {"method": "xbleu", "l2": 1},
    {"method": "mert", "restarts": 2, "directions": 1},
    {"method": "kbmira", "epochs": 3, "max_step": 0.1},
    {"method": "pro", "seed": 2},
    {"method": "mlp", "hidden": 2},
]
REFUSED = [
    {"solver": "exact", "rate": 9},
    {"solver": "exact", "batches": 9},
    {"normalize": "spread", "range": 30},
    {"method": "mert", "l2": 0},
    {"epochs": 3},
    {"method": "mira"},
    {"l2": -1},
    {"l2": "much"},
    {"method": "kbmira", "epochs": 2.5},
    {"method": "mlp", "hidden": 257},
    {"threads": 0},
    {"freeze": "lm"},
    {"add": "luck"},
    {"answer": "w"},
    {"add": "votes", "answer": "("},
    {"metric": "meteor"},
    {"subwords": "drop"},
    {"max_memory": "lots"},
    {"scheduler": "tcp://127.0.0.1:1", "cache": "cache"},
    {"backend": "numpy", "method": "mert"},
    {"backend": "numpy", "max_memory": "1G"},
]
OF_READ = {name for group in ReadOptions() for name in group.declarations()}
FOR_HELD_OUT = {"trust_model", "allow_overlap"}  # options of `evaluate_model` in Python


def flags(options):
    for name, value in options.items():
        yield "--" + name.replace("_", "-")
        if not isinstance(value, bool | np.bool_):
            yield "3" if name == "batch_size" else str(value)


def through_the_api(options):
    options = {k: x for k, x in options.items() if k not in FOR_HELD_OUT}
    lists = lf.read("dev.nbest", "dev.ref", **{k: x for k, x in options.items() if k in OF_READ})
    return lf.fit(
        lists, **{k: x for k, x in options.items() if k not in OF_READ - {"allow_unused"}}
    )


def name_of(options):
    return shlex.join(flags(options))


def test_every_option_is_tried():
    declared = OF_READ.union(*(options.declarations() for options in METHODS.values()))
    assert declared == {name for options in ACCEPTED + REFUSED for name in options} - {"method"}
    assert inspect.signature(lf.read).parameters.keys() > OF_READ - FOR_HELD_OUT


@pytest.mark.filterwarnings("ignore::listnet_fast.InputWarning")
@pytest.mark.parametrize("options", ACCEPTED, ids=name_of)
def test_the_same_model(run, dev, options):
    write_lines("start", ["good= 1", "@length= 0.25"])
    files = ("--nbest", "dev.nbest", "--ref", "dev.ref", "--out", "-")
    assert run("train", *files, *flags(options)).out == through_the_api(options).to_json()


@pytest.mark.parametrize("options", REFUSED, ids=name_of)
def test_the_same_refusal(run, dev, options):
    files = ("--nbest", "dev.nbest", "--ref", "dev.ref", "--out", "-")
    with pytest.raises(lf.InputError) as refusal:
        through_the_api(options)
    said = run("train", *files, *flags(options), fails=True).err
    assert said == f"listnet-fast: error: {refusal.value}\n"


def test_starting_weights_come_from_a_path_a_model_or_a_mapping(dev, tmp_path):
    lists, start = lf.read(dev.files), lf.Model({"good": 3.0, "noise": [0.5, 0]})
    start.save(tmp_path / "start.json")
    given = (tmp_path / "start.json", str(tmp_path / "start.json"), start, start.weights)
    models = [lf.fit(lists, init=init, freeze="good") for init in given]
    assert models[0].weights["good"] == 3 and all(model == models[0] for model in models)


def test_the_length_counts_once_when_it_is_added_again(dev):
    for backend in ("compiled", "numpy"):
        plain, again = (
            lf.fit(lf.read(dev.files, add=add, backend=backend)) for add in ("", "length")
        )
        assert plain == again
