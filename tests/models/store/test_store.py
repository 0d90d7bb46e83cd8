import dataclasses

import numpy as np
import pytest
from safetensors.numpy import save_file

from kinact_core.protocol.errors import BadModel, UnknownModel
from kinact_models.store.model_file import find_model, load_model, save_model


def test_a_model_comes_back_whole_and_is_named_by_its_file(engine, tmp_path):
    save_model(engine.model, tmp_path / "mine.safetensors")
    loaded = load_model(find_model(str(tmp_path / "mine.safetensors")))
    assert (loaded.name, loaded.config) == ("mine", engine.model.config)
    np.testing.assert_equal(loaded.weights, engine.model.weights)


def test_an_unknown_name_lists_the_models():
    with pytest.raises(UnknownModel, match="exercise"):
        find_model("yoga")


def test_a_truncated_file_is_refused(tmp_path):
    (path := tmp_path / "cut.safetensors").write_bytes(find_model(None).read_bytes()[:-100])
    with pytest.raises(BadModel, match="not a readable model file"):
        load_model(path)


@pytest.mark.parametrize(
    ("metadata", "cause"),
    [
        (None, "not a kinact model"),
        ({"kinact_format": "99"}, "newer kinact"),
        ({"kinact_format": "1", "config": '{"labels": ["a"]}'}, "labels"),
        ({"kinact_format": "1", "config": '{"labels": ["idle", "a"]}'}, "do not fit"),
    ],
)
def test_a_foreign_file_is_refused_with_the_cause(tmp_path, metadata, cause):
    save_file({"w": np.zeros(3)}, tmp_path / "x.safetensors", metadata)
    with pytest.raises(BadModel, match=cause):
        load_model(tmp_path / "x.safetensors")


def test_weights_that_are_not_finite_are_refused(engine, tmp_path):
    weights = engine.model.weights | {"out.bias": engine.model.weights["out.bias"] * np.nan}
    save_model(dataclasses.replace(engine.model, weights=weights), tmp_path / "x.safetensors")
    with pytest.raises(BadModel, match="finite"):
        load_model(tmp_path / "x.safetensors")
