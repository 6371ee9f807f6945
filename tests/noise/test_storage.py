"""Stored models open whole: JSON, and the pickles of version 0.1.0."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import shrinkwave as sw
from shrinkwave.noise import Counts, NoiseModel
from shrinkwave.noise.correlation import Correlation

STORED = Path(__file__).parent / "stored"


def opened(name):
    return pickle.loads((STORED / f"{name}.pickle").read_bytes())


def as_written(name):
    """The pickled model's attributes, read without any of today's classes."""

    class Plain(pickle.Unpickler):
        def find_class(self, module, name):
            return type(name, (), {}) if module.startswith("shrinkwave") else super().find_class(module, name)

    with (STORED / f"{name}.pickle").open("rb") as file:
        return Plain(file).load()["model"]


def assert_holds(model, old):
    for name, value in vars(old).items():
        if name == "parts":
            for pair in zip(model.parts, value, strict=True):
                assert_holds(*pair)
        elif hasattr(value, "gain"):
            assert_holds(model.counts, value)
        else:
            np.testing.assert_array_equal(getattr(model, name), value)


@pytest.mark.parametrize("name", ["noise_counts", "noise_correlated_varying", "noise_batch"])
def test_models_of_the_first_release_open_whole(name, error):
    stored = opened(name)
    assert_holds(stored["model"], as_written(name))
    estimate = sw.denoise(stored["data"], noise=stored["model"], axes=-1)
    assert error(estimate, stored["expected"]) < 0.1 * error(stored["data"], stored["expected"])


def test_a_denoiser_of_the_first_release_opens(error):
    stored = opened("denoiser")
    estimate = stored["model"].transform(stored["data"])
    assert error(estimate, stored["expected"]) < 0.1 * error(stored["data"], stored["expected"])


MODELS = {
    "white": NoiseModel(2.5, doubt="It may be signal."),
    "camera": NoiseModel(3.0, counts=Counts(np.array([[2.0, 4.0]]), -5.0, 1.5), limits=(-np.inf, 90)).scaled(0.5),
    "uneven": NoiseModel(1.0, np.array([0.3, 1, 0.3]), profile=np.array([[[0.5, 1.5]]]), space=(60,), step=0.5),
    "by channel": NoiseModel(1.0, components=[Correlation(np.array([[0.3, 1, 0.3], [0, 1, 0]]), by_channel=True)]),
    "batch": NoiseModel.join([NoiseModel(1.0, step=1.0), NoiseModel(2.0, counts=Counts())]),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_comes_back_the_same(name, tmp_path):
    model, clean = MODELS[name], np.linspace(1, 100, 240).reshape(2, 2, 60)
    model.save(tmp_path / "noise.json")
    for back in (NoiseModel.load(tmp_path / "noise.json"), pickle.loads(pickle.dumps(model))):
        assert (str(back), back.doubt, back.space, back.limits) == (str(model), model.doubt, model.space, model.limits)
        assert np.array_equal(*(each.draw(clean, np.random.default_rng(0)) for each in (back, model)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "other"}, "is not a noise model"),
        ({"version": 2}, "version 2.*reads version 1"),
        ({"sigma": "loud"}, "sigma must hold finite numbers"),
        ({"sigma": float("nan")}, "sigma must hold finite numbers"),
        ({"components": {"Crackle": {}}}, "'Crackle' is no component"),
        ({"components": {"Counts": {"gain": -1}}}, "gain=-1"),
        ({"components": {"Counts": {"colour": 1}}}, "damaged.*colour"),
        ({"components": 3}, "damaged"),
        ({"parts": [{}]}, "lacks 'components'"),
    ],
)
def test_a_bad_file_is_refused_by_name(change, message, tmp_path):
    path = tmp_path / "noise.json"
    NoiseModel(1.0).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(ValueError, match=f"noise.json.*{message}"):
        NoiseModel.load(path)


@pytest.mark.parametrize("content", [b"", b'{"format": "shrinkwave noi', b"\x89PNG\r\n", b"[1, 2]"])
def test_other_files_are_not_models(content, tmp_path):
    (tmp_path / "noise.json").write_bytes(content)
    with pytest.raises(ValueError, match="is not a noise model"):
        NoiseModel.load(tmp_path / "noise.json")
