"""Where the command's noise model comes from, and what it writes beside the result."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter1d

import shrinkwave as sw
from shrinkwave.cli.errors import as_options
from shrinkwave.noise import NoiseModel

SECONDS = np.arange(3000) / 1000
TRUTH = np.sin(9 * SECONDS) * (SECONDS > 1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, rng, truth=TRUTH):
    a, b = gaussian_filter1d(rng.standard_normal((2, SECONDS.size)), 3)
    frame = pd.DataFrame({"time": SECONDS, "a": truth + a, "b": 100 * (truth + b)})
    frame.to_csv(name, index=False)
    return frame


def sigmas(output):
    return [[each["sigma"] for each in json.loads(line)["signals"].values()] for line in output.splitlines()]


@pytest.mark.parametrize("source", ["0:1s", "0:1000", ":1000ms", "dark.csv"])
def test_noise_comes_from_a_stretch_or_a_recording(source, run, rng):
    frame, dark = save("in.csv", rng), save("dark.csv", rng, 0)
    output = run("denoise", "in.csv", "-o", "out.csv", "-m", "fast", "--json", "--noise-from", source).out
    assert_allclose(sigmas(output)[0], (dark if source == "dark.csv" else frame[:1000])[["a", "b"]].std(), rtol=0.01)
    assert np.std(pd.read_csv("out.csv")["a"] - TRUTH) < 0.4 * np.std(frame["a"] - TRUTH)


def test_a_saved_model_repeats_the_run(run, rng):
    save("in.csv", rng)
    run("denoise", "in.csv", "-o", "first.csv", "-m", "fast", "--save-noise", "noise.json")
    run("denoise", "in.csv", "-o", "second.csv", "-m", "fast", "--noise-from", "noise.json")
    assert len(NoiseModel.load("noise.json").parts) == 2
    assert pd.read_csv("first.csv").equals(pd.read_csv("second.csv"))


def test_inputs_can_share_one_model(run, rng):
    for name in "abc":
        np.save(name, rng.normal(TRUTH[: 600 + ord(name)], 0.5))
    output = run("denoise", "a.npy", "b.npy", "c.npy", "-m", "fast", "--json", "--share-noise").out
    first, *others = sigmas(output)
    assert others == [first, first]
    assert first[0] == pytest.approx(0.5, rel=0.08)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_table_gains_columns(suffix, run, rng):
    frame = pd.DataFrame({"time": SECONDS[:400], "a": rng.normal(np.sin(9 * SECONDS[:400]), 0.1)})
    kind = {"xlsx": "excel"}.get(suffix, suffix)
    getattr(frame, f"to_{kind}")(f"in.{suffix}", index=False)
    run("denoise", f"in.{suffix}", "-o", f"out.{suffix}", "-m", "fast", "--interval", "0.9", "--derivative", "1")
    result, fit = getattr(pd, f"read_{kind}")(f"out.{suffix}"), sw.fit(frame["a"], "fast", x=frame["time"])
    assert list(result) == ["time", "a", "a_lower", "a_upper", "a_d1"]
    assert_allclose(result.iloc[:, 1:].T, [fit.estimate, *fit.interval(0.9), fit.derivative()], atol=1e-3)


def test_an_array_gains_files_which_are_not_replaced_unasked(run, rng):
    np.save("in.npy", y := rng.normal(TRUTH[900:1300], 0.1))
    arguments = "denoise", "in.npy", "-m", "fast", "--interval", "0.95", "-o"
    run(*arguments, "out.npy")
    assert_allclose([np.load("out_lower.npy"), np.load("out_upper.npy")], sw.fit(y, "fast").interval(0.95))
    np.save("again_upper.npy", [1.0])
    run(*arguments, "again.npy", status=1)
    assert np.load("again_upper.npy").tolist() == [1.0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--interval", "95"], "95"),
        (["--noise-from", "0:0.001s"], "16 are needed"),
        (["--noise-from", "absent.csv"], "absent.csv"),
        (["--noise-from", "0:9", "--noise", "1"], "takes the place"),
    ],
)
def test_a_bad_option_is_named(options, message, run, rng):
    save("in.csv", rng)
    assert message in run("denoise", "in.csv", *options, status=1 + ("--noise" in options)).err


@pytest.mark.parametrize(("columns", "order"), [("b,a", [1, 0]), ("b", [1])])
def test_a_saved_model_goes_by_the_names_of_its_signals(columns, order, run, rng):
    save("in.csv", rng)
    (saved,) = sigmas(run("denoise in.csv -m fast --json --save-noise noise.json").out)
    (used,) = sigmas(run("denoise in.csv -f -m fast --json --noise-from noise.json -c", columns).out)
    assert used == [saved[place] for place in order]
    assert "not for 'time'" in run("denoise in.csv -f --noise-from noise.json -c time", status=1).err


@pytest.mark.parametrize(
    ("axis", "options"),
    [
        ({"time": SECONDS}, "--noise-from 0:1s"),
        ({"time": SECONDS}, "--share-noise"),
        ({"Time (ms)": 1e3 * SECONDS}, "--noise-from 0:1s"),
        ({"t_us": 1e6 * SECONDS}, ""),
        ({}, "--x 0.001"),
    ],
)
def test_hum_is_removed_in_any_unit_of_time_and_is_no_part_of_the_noise(axis, options, run, rng):
    y = rng.normal(TRUTH, 0.1) + np.sin(2 * np.pi * 50 * SECONDS)
    pd.DataFrame(axis | {"y": y}).to_csv("in.csv", index=False)
    output = run(f"denoise in.csv -o out.csv -m fast --json --hum 50 {options}").out
    assert sigmas(output)[0][0] == pytest.approx(0.1, rel=0.1)
    assert np.std(pd.read_csv("out.csv")["y"] - TRUTH) < 0.05


def test_a_derivative_is_per_unit_of_the_axis(rng):
    table = sw.io.Table(pd.DataFrame({"time [ms]": np.arange(400.0), "y": rng.normal(3 * np.arange(400), 2)}))
    assert sw.io.denoise(table, "fast", derivative=1).document.frame["y_d1"].median() == pytest.approx(3, rel=0.01)


def test_an_angle_lies_inside_its_interval(rng):
    table = sw.io.Table(pd.DataFrame({"t": SECONDS[:400], "y": rng.normal(3 * np.arange(400), 4) % 360}))
    frame = sw.io.denoise(table, "fast", interval=0.9).document.frame
    assert frame["y"].between(frame["y_lower"], frame["y_upper"]).all()


def test_the_first_frames_of_a_film_may_be_its_noise(run, rng):
    np.save("in.npy", rng.normal(0, 0.5, (8, 32, 32)))
    output = run("denoise in.npy -m fast --json --axes 0,1,2 --noise-from 0:2").out
    assert sigmas(output)[0][0] == pytest.approx(0.5, rel=0.1)


@pytest.mark.parametrize(
    ("advice", "spelled"),
    [
        ("pass axes= and channel_axis=.", "pass --axes and --channel-axis."),
        ("try noise=\"poisson\" or noise=('white', 'varying').", "try --noise poisson or --noise white,varying."),
        ("hum=50.0 needs times. Pass x, in seconds", "--hum 50.0 needs times. Pass --x, in seconds"),
    ],
)
def test_advice_is_spelled_as_options(advice, spelled):
    assert as_options(advice) == spelled


def test_a_recording_at_another_rate_is_refused(run, rng):
    for name, rate in ("in.wav", 8000), ("room.wav", 16000):
        sw.io.write(sw.io.Grid(rng.normal(0, 0.1, 999), rate=rate), name)
    assert "at 16000 Hz" in run("denoise in.wav --noise-from room.wav", status=1).err


def test_a_stretch_is_not_taken_from_an_excerpt_of_a_store(run, rng):
    sw.io.write(sw.io.Grid(rng.normal(size=(64, 64))), "in.zarr")
    assert "Save the quiet part" in run("denoise in.zarr -m fast --noise-from 0:20", status=1).err
