import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal, assert_index_equal, assert_series_equal

import shrinkwave as sw


@pytest.fixture
def frame(clean, noisy, rng):
    frame = pd.DataFrame(
        {
            "quiet": noisy,
            "label": "=A1",
            "loud": (100 * clean + rng.normal(0, 30, 1024)).astype(np.float32),
            "when": pd.date_range("2020", periods=1024),
            "ok": noisy > 0,
            "kind": pd.Categorical(rng.integers(3, size=1024)),
            "blank": np.nan,
        }
    ).set_axis(pd.date_range("2024", periods=1024, freq="min", tz="Asia/Tokyo", name="time"))
    frame.attrs["site"] = "roof"
    return frame


def test_a_series_keeps_its_labels_and_is_not_written_to(frame):
    series = frame["quiet"]
    before = series.copy()
    result = sw.denoise(series, "fast")
    assert_series_equal(result, pd.Series(sw.denoise(series.to_numpy(), "fast"), series.index, name="quiet"))
    assert result.attrs == {"site": "roof"}
    assert_series_equal(series, before)


@pytest.mark.parametrize(
    ("given", "returned"),
    [("Int64", "Float64"), ("Float32", "Float32"), ("int32[pyarrow]", "double[pyarrow]"), ("object", "float64")],
)
def test_a_nullable_series_stays_nullable(noisy, given, returned):
    series = pd.Series(np.round(1000 * noisy)).mask(np.arange(1024) == 9).astype(given)
    result = sw.denoise(series, "fast")
    assert result.dtype == returned
    assert np.flatnonzero(result.isna()).tolist() == [9]


def test_columns_are_separate_signals_and_the_rest_pass_through(frame):
    expected = frame.assign(**{name: sw.denoise(frame[name].to_numpy(), "fast") for name in ("quiet", "loud")})
    result = sw.denoise(frame, "fast")
    assert_frame_equal(result, expected, check_exact=True)
    assert_frame_equal(result, sw.denoise(frame, "fast", axes="index", workers=1), check_exact=True)
    assert result.attrs == frame.attrs


def test_a_frames_fit_has_a_part_for_each_signal_and_its_noise_can_be_reused(frame):
    fit = sw.fit(frame, "fast")
    assert {name: part.sigma for name, part in fit.parts.items()} == pytest.approx({"quiet": 0.1, "loud": 30}, rel=0.1)
    assert_series_equal(fit.residual["loud"], frame["loud"] - fit.estimate["loud"])
    assert_frame_equal(sw.denoise(frame, "fast", noise=fit.noise), fit.estimate)
    assert fit.summary().startswith("quiet:")
    assert list(fit.to_dict()) == ["quiet", "loud"]
    assert [(view.name, view.x_label, view.x.dtype.kind) for view in fit.views()][1] == ("loud", "time", "M")


def test_repeated_labels_lose_nothing(noisy):
    frame = pd.DataFrame(np.c_[noisy, noisy[::-1]], columns=["a", "a"], index=np.arange(1024) // 2)
    result = sw.denoise(frame, "fast")
    assert_index_equal(result.columns, frame.columns)
    assert_array_equal(result.iloc[:, 1], sw.denoise(noisy[::-1], "fast"))


@pytest.mark.parametrize(
    "noise",
    [
        lambda frame: [0, 30],
        lambda frame: {"loud": 30, "quiet": 0},
        lambda frame: pd.Series({"loud": 30, "quiet": 0}),
        lambda frame: pd.DataFrame({"loud": 30.0, "quiet": 0.0}, frame.index),
    ],
)
@pytest.mark.parametrize("axes", [None, (0, 1)])
def test_each_column_gets_its_own_noise(frame, noise, axes):
    frame = frame[["quiet", "label", "loud"]]
    result = sw.denoise(frame, "fast", noise=noise(frame), axes=axes)
    assert_series_equal(result["quiet"], frame["quiet"])
    assert (result["loud"] - frame["loud"]).std() > 10


def test_rows_can_be_the_signals(clean, rng):
    spectra = pd.DataFrame(rng.normal(clean, 0.1, (3, 1024)), list("abc"), np.linspace(400, 800, 1024))
    fit = sw.fit(spectra.assign(sample="x"), "fast", axes="columns")
    assert_array_equal(fit.estimate.iloc[:, :-1], sw.denoise(spectra.to_numpy(), "fast", axes=1))
    assert_array_equal(next(fit.views()).x, spectra.columns)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda frame: sw.denoise(frame[["label", "when"]]), "no column with numbers"),
        (lambda frame: sw.denoise(frame["label"]), "label must hold numbers"),
        (lambda frame: sw.denoise(frame.assign(quiet=np.inf), "fast"), "In 'quiet'.*infinite"),
        (lambda frame: sw.denoise(frame, axes="time"), "axes names 'time'"),
        (lambda frame: sw.denoise(frame, noise={"quiet": 1}), "no entry for 'loud'"),
        (lambda frame: sw.denoise(frame, noise=np.ones(1024)), "3 numeric columns"),
        (lambda frame: sw.denoise(frame["quiet"], noise=frame["quiet"].abs()[::-1]), "another index"),
        (lambda frame: sw.denoise(type("Table", (), {"columns": []})()), "not of pandas"),
    ],
)
def test_bad_input_is_named(frame, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(frame)


def test_plain_arrays_load_no_container_library():
    code = "import sys, shrinkwave as sw; sw.fit([1.0, 2, 3], noise=0).summary(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pandas", "dask", "xarray", "matplotlib", "sklearn"} & set(loaded)


def test_joint_columns_cannot_each_name_a_kind(noisy):
    with pytest.raises(ValueError, match="one kind of noise"):
        sw.denoise(pd.DataFrame({"a": noisy, "b": -noisy}), channel_axis=1, noise={"a": 1, "b": "auto"})
