"""Which of a table's columns are denoised, and along which rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shrinkwave as sw
from shrinkwave import io

N = 400
ROW = np.arange(N)


def denoise(table, **options):
    return io.denoise(io.Table(pd.DataFrame(table)), "fast", **options)


def error(estimate, clean):
    return np.sqrt(np.nanmean((np.asarray(estimate) - clean) ** 2))


def test_only_the_signals_change(noisy, rng):
    others = {
        "n": ROW + 1,
        "time": ROW * 0.1,
        "flux_err": rng.uniform(0.09, 0.11, N),
        "valve": rng.integers(0, 2, N),
        "quality": rng.integers(0, 9, N),
        "lap": ROW // 50,
        "gain": np.full(N, 2.5),
        "site": ["north"] * N,
        "spare": np.full(N, np.nan),
    }
    signals = {"flux": noisy, "tracking_error": noisy[::-1], "position": ROW + rng.normal(0, 0.1, N)}
    result = denoise(others | signals)
    assert list(result.fits) == list(signals)
    assert result.x_label == "time"
    pd.testing.assert_frame_equal(result.document.frame[list(others)], pd.DataFrame(others))
    np.testing.assert_array_equal(result.document.frame["tracking_error"], sw.denoise(noisy[::-1], "fast"))


AXES = {
    "falling": -0.3 * ROW,
    "logarithmic": np.geomspace(1, 1e6, N),
    "rounded": np.round(ROW / 3, 1),
    "repeated": (ROW // 2) * 0.5,
    "triangle": np.abs(ROW % 200 - 100) * 0.01,
    "random": np.cumsum(np.random.default_rng(1).exponential(size=N)),
    "weekdays": pd.bdate_range("2024-01-01", periods=N),
    "day first": pd.date_range("2024-01-01", periods=N, freq="6h").strftime("%d/%m/%Y %H:%M"),
    "month first": pd.date_range("2024-01-01", periods=N, freq="6h").strftime("%m/%d/%y %I:%M %p"),
    "year first": pd.date_range("2024-01-01", periods=N).strftime("%y.%m.%d"),
    "months": pd.date_range("1990-01-01", periods=N, freq="MS").strftime("%d/%m/%Y"),
    "compact": pd.date_range("2024-01-01", periods=N).strftime("%Y%m%d").astype(int),
    "month names": pd.date_range("2024-01-01", periods=N).strftime("%d %b %Y"),
    "past midnight": pd.date_range("2024-01-01 23:00", periods=N, freq="min").strftime("%H:%M:%S"),
    "summer time": pd.date_range("2024-03-30", periods=N, freq="10min", tz="Europe/Paris").astype(str),
}


@pytest.mark.parametrize("axis", AXES.values(), ids=AXES)
def test_an_axis_without_gaps(axis, noisy):
    result = denoise({"a": axis, "b": noisy})
    assert result.passed == {"a": "axis"}
    assert not result.notes


def test_dates_and_times_in_two_columns(noisy):
    moments = pd.date_range("2024-01-01", periods=N, freq="h") + pd.to_timedelta(10 * (ROW >= 100), "h")
    result = denoise({"day": moments.strftime("%d.%m.%Y"), "hour": moments.strftime("%H:%M"), "y": noisy})
    np.testing.assert_array_equal(result.x["y"], moments)


def test_a_calendar_in_several_columns_is_one_series(noisy):
    result = denoise({"year": 1990 + ROW // 12, "month": ROW % 12 + 1, "y": noisy})
    assert (list(result.fits), result.notes) == (["y"], ())


def test_signals_named_like_axes(noisy, rng):
    assert list(denoise({"x": noisy, "y": rng.normal(size=N), "z": -noisy}).fits) == ["x", "y", "z"]
    assert list(denoise({"trial": ROW, "time": noisy}).fits) == ["time"]
    assert list(denoise({"t": ROW, "error": noisy + 5}).fits) == ["error"]
    assert list(denoise({"ramp": ROW + noisy}).fits) == ["ramp"]


@pytest.mark.parametrize(
    "axis", [ROW + 1000 * (ROW >= 200), ROW % 200, 1.02 ** (ROW % 200)], ids=["gap", "restart", "uneven"]
)
def test_nothing_crosses_a_gap(axis, noisy, clean):
    first, second = (denoise({"t": axis, "y": noisy + step * (ROW >= 200)}, noise=0.1) for step in (0, 0.25))
    np.testing.assert_array_equal(first.document.frame["y"][:200], second.document.frame["y"][:200])
    assert error(first.document.frame["y"], clean) < 0.05


def test_short_pieces_borrow_the_noise_of_the_whole(noisy, clean):
    result = denoise({"t": ROW + 100 * (ROW // 19), "y": noisy})
    assert error(result.document.frame["y"], clean) < 0.075


@pytest.mark.parametrize("name", ["wavelength", "x"])
def test_rows_in_no_order_are_denoised_in_the_axis_order(noisy, rng, name):
    shuffle = rng.permutation(N)
    frame = denoise({name: ROW[shuffle], "y": noisy[shuffle]}).document.frame
    np.testing.assert_array_equal(frame[name], shuffle)
    np.testing.assert_array_equal(frame["y"], sw.denoise(noisy, "fast")[shuffle])


def test_a_long_table_is_denoised_by_its_groups(noisy):
    columns = {"t": ROW.repeat(2), "probe": ["in", "out"] * N, "y": np.column_stack([noisy, 5 - noisy]).ravel()}
    result = denoise(columns)
    assert list(result.fits) == ["y (probe in)", "y (probe out)"]
    np.testing.assert_array_equal(result.document.frame["y"][::2], sw.denoise(noisy, "fast"))


@pytest.mark.parametrize("label", ["sample", None])
def test_one_spectrum_in_each_row(parse, rng, clean, label):
    spectra = pd.DataFrame(rng.normal(clean, 0.1, (12, N)), columns=400 + ROW / 2)
    if label:
        spectra.insert(0, label, [f"leaf {n}" for n in range(12)])
    frame = io.denoise(parse(spectra.to_csv(index=False)), "fast").document.frame
    np.testing.assert_array_equal(frame.iloc[:, -N:], sw.denoise(spectra.iloc[:, -N:].to_numpy(), "fast", axes=1))


@pytest.mark.parametrize(("shape", "axis"), [((1, N), 1), ((12, N), 1), ((N, 12), 0)])
def test_a_bare_matrix_is_denoised_along_its_length(rng, shape, axis):
    np.savetxt("in.txt", matrix := rng.normal(size=shape))
    frame = io.denoise(io.read("in.txt"), "fast").document.frame
    np.testing.assert_allclose(frame, sw.denoise(matrix, "fast", axes=axis), atol=0.3)


def test_columns_and_x_override(noisy):
    columns = {"t [s]": ROW + 1000 * (ROW >= 200), "a, b": noisy, "flux_err": noisy + 2}
    result = denoise(columns, columns=["FLUX_ERR", "a, b"], x="none")
    assert (list(result.fits), result.notes) == (["flux_err", "a, b"], ())
    assert list(denoise(columns, columns="2,3", x="t").fits) == ["a, b", "flux_err"]
    with pytest.raises(ValueError, match=r"--columns 'c' names no one column. There are: 't"):
        denoise(columns, columns="c")


def test_a_level_for_each_signal(noisy):
    assert [fit.sigma for fit in denoise({"a": noisy, "b": -noisy}, noise=[0.1, 0.3]).fits.values()] == [0.1, 0.3]


def test_error_bars_as_the_noise(noisy):
    result = denoise({"t": ROW, "y": noisy, "bars": np.linspace(0.1, 0.12, N)}, noise="bars")
    np.testing.assert_array_equal(
        result.document.frame["y"], sw.denoise(noisy, "fast", noise=np.linspace(0.1, 0.12, N))
    )


@pytest.mark.parametrize("cell", ["", "OVER", "-999.25"])
def test_a_missing_cell_stays_and_spoils_nothing(parse, noisy, clean, cell):
    cells = [str(value) for value in noisy]
    cells[100] = cell
    result = io.denoise(parse("t,y\n" + "".join(f"{t},{y}\n" for t, y in enumerate(cells))), "fast")
    io.write(result.document, "out.csv")
    written = pd.read_csv("out.csv", dtype=str, keep_default_na=False)["y"]
    assert written[100] == cell
    assert error(written.drop(100).astype(float), np.delete(clean, 100)) < 0.05


def test_refusals(noisy):
    with pytest.raises(ValueError, match=r"y is infinite in data row 4. Pass --na=inf"):
        denoise({"y": np.where(ROW == 3, np.inf, noisy)})
    with pytest.raises(ValueError, match="no column to denoise"):
        denoise({"note": ["a"] * N})
    with pytest.raises(ValueError, match="only numbers"):
        denoise({"note": ["a"] * N, "y": noisy}, columns="note")


@pytest.mark.parametrize(
    "codes", [[99], [999], [-99.99], [-9.99], [9999, 99], [-6999], [32767], [9.9e37], [-127], [85]]
)
@pytest.mark.parametrize("share", [0.02, 0.7])
def test_codes_stay_codes_however_common(noisy, clean, rng, codes, share):
    coded = rng.random(N) < share
    y = np.where(coded, rng.choice(codes, N), noisy)
    result = denoise({"t": ROW, "y": y})
    np.testing.assert_array_equal(result.document.frame["y"][coded], y[coded])
    assert error(result.document.frame["y"][~coded], clean[~coded]) < 0.11
    assert all(f"{code:g} counts as missing" in result.summary() for code in codes)


def test_a_common_code_may_lie_among_the_readings(noisy):
    y = np.where(ROW % 3, 99, 180 + 150 * noisy)
    assert denoise({"t": ROW, "y": y}).document.frame["y"][ROW % 3 > 0].eq(99).all()


def test_a_reading_of_99_is_no_code(noisy):
    humidity = np.minimum(np.round(80 + 18 * noisy), 99)
    assert not np.isnan(denoise({"t": ROW, "y": humidity}).fits["y"].data).any()


@pytest.mark.parametrize(("start", "period"), [(0, 360), (-180, 360), (0, 2 * np.pi), (-np.pi, 2 * np.pi)])
@pytest.mark.parametrize(("turns", "sigma"), [(0, 0.02), (0, 0.1), (5, 0.01)])
def test_angles_are_denoised_on_the_circle(rng, start, period, turns, sigma):
    truth = turns * ROW / N
    angles = start + period * (rng.normal(truth, sigma) % 1)
    estimate = (denoise({"t": ROW, "y": angles}).document.frame["y"] - start) / period
    assert estimate.between(0, 1).all()
    assert error((estimate - truth + 0.5) % 1, 0.5) < sigma / 2


@pytest.mark.parametrize(
    "draw", [lambda rng: rng.normal(180, 50, N), lambda rng: 20 + 300 * (ROW % 80 < 40) + rng.normal(0, 2, N)]
)
def test_wide_noise_and_steps_are_no_angles(rng, draw):
    assert not denoise({"t": ROW, "y": draw(rng).clip(1, 359)}).notes


@pytest.mark.parametrize("lead", [{}, {"n": ROW}], ids=["alone", "numbered"])
@pytest.mark.parametrize("scale", [lambda u: 10 * u, lambda u: 1000**u, lambda u: np.round(8 * u)])
def test_a_dose_in_no_order_is_the_axis(rng, lead, scale):
    level = rng.random(N)
    result = denoise(lead | {"dose": scale(level), "response": rng.normal(np.tanh(3 * level), 0.2)})
    assert (result.x_label, list(result.fits)) == ("dose", ["response"])
    assert error(result.document.frame["response"], np.tanh(3 * level)) < 0.1


OTHERS = {
    "satellites": lambda rng: 10 + np.cumsum(rng.integers(-1, 2, N)),
    "mode": lambda rng: rng.choice([0, 0, 0, 4, 64], N),
    "ticket": lambda rng: rng.permutation(10**6)[:N],
    "packet": lambda rng: np.cumsum(rng.choice([1, 1, 2, 5], N)) % 256,
    "stimulus": lambda rng: rng.uniform(0, 10, N),
    "setpoint": lambda rng: rng.uniform(20, 90, 8).repeat(N // 8),
    "stage": lambda rng: np.tile(rng.normal(size=5), N // 5),
    "odometer": lambda rng: np.cumsum(rng.exponential(size=N)),
    "energy": lambda rng: np.round(1240 / (400 + ROW), 5),
    "Latitude": lambda rng: rng.normal(48, 1e-5, N),
}


@pytest.mark.parametrize("name", OTHERS)
def test_a_column_in_doubt_is_left_alone(noisy, rng, name):
    result = denoise({"time": ROW, name: OTHERS[name](rng), "y": noisy})
    assert list(result.fits) == ["y"]
    assert name in result.summary()


def test_counts_tones_and_coarse_readings_are_signals(noisy, clean, rng):
    signals = {
        "y": noisy,
        "photons": rng.poisson(2 + clean),
        "adc": np.round(2000 + 50 * noisy),
        "coarse": np.round(noisy) / 2,
        "tone": rng.normal(np.sin(ROW * np.pi / 2), 0.1),
    }
    assert list(denoise({"time": ROW} | signals).fits) == list(signals)


@pytest.mark.parametrize("name", ["Se [ppm]", "Kerr", "sigma [MPa]", "E field", "VAR"])
def test_a_name_alone_makes_no_error_bars(noisy, name):
    assert list(denoise({"time": ROW, "As [ppm]": noisy, name: 30 + noisy[::-1]}).fits) == ["As [ppm]", name]


@pytest.mark.parametrize("name", ["SE", "sigma", "Err", "fluxerr", "e_flux", "flux_sd", "± [Jy]"])
def test_error_bars_under_their_usual_names(noisy, rng, name):
    assert denoise({"time": ROW, "flux": noisy, name: rng.normal(0.1, 0.005, N)}).passed[name] == "error bars"


@pytest.mark.parametrize("decimal_year", [True, False])
def test_unnamed_years_and_months_are_one_series(noisy, decimal_year):
    months = ROW + 2
    columns = {"a": 2001 + months // 12, "b": months % 12 + 1} | {"c": np.round(2001 + months / 12, 3)}
    result = denoise(dict(list(columns.items())[: 2 + decimal_year]) | {"y": noisy})
    assert (list(result.fits), result.x_label) == (["y"], "c" if decimal_year else None)


@pytest.mark.parametrize("separator", ["\t", " ", ","])
def test_a_map_has_a_spectrum_in_each_row(parse, rng, clean, separator):
    places = np.array([(x, y) for x in (-7, -4.5, -2) for y in (3, 5.5, 8, 10.5)])
    spectra = rng.normal(clean, 0.1, (len(places), N)).round(3)
    rows = [["", "", *(400 + 1.5 * ROW)], *np.column_stack([places, spectra])]
    frame = io.denoise(parse("\n".join(separator.join(map(str, row)) for row in rows)), "fast").document.frame
    np.testing.assert_array_equal(frame.iloc[:, :2], places)
    assert error(frame.iloc[:, 2:], clean) < 0.04


def test_the_two_ways_of_a_sweep_are_not_mixed(rng):
    current = np.where(ROW < 200, 1, -1) * np.sin(np.pi * (ROW % 200) / 200)
    result = denoise({"volts": np.abs(ROW - 200) / 100, "current": rng.normal(current, 0.1)})
    assert error(result.document.frame["current"], current) < 0.05


@pytest.mark.parametrize(("name", "power"), [("flux_err", 1), ("variance", 2), ("ivar", -2)])
def test_error_bars_are_used_with_their_scale_fitted(clean, rng, name, power):
    bars = np.where(rng.random(N) < 0.3, 0.5, 0.05) * rng.uniform(0.9, 1.1, N)
    columns = {"t": ROW, "flux": rng.normal(clean, bars), name: (bars / 1.5) ** power}
    estimate = denoise(columns).document.frame["flux"]
    assert error(estimate, clean) < 1.2 * error(sw.denoise(columns["flux"], "fast", noise=bars), clean)
    assert error(estimate, clean) < error(denoise(columns, noise="white").document.frame["flux"], clean)


def test_scatter_far_beyond_the_error_bars_is_kept(rng):
    eclipses = -0.4 * (rng.random(N) < 0.3)
    result = denoise({"t": ROW, "mag": rng.normal(eclipses, 0.02), "err": rng.uniform(0.019, 0.021, N)})
    assert error(result.document.frame["mag"], eclipses) < 0.04
    assert "kept as given" in result.summary()


def test_uneven_steps_are_positions(rng):
    t = np.cumsum(rng.exponential(size=N))
    y = rng.normal(10 * np.sin(t / 8), 0.3)
    np.testing.assert_array_equal(denoise({"t": t, "y": y}).document.frame["y"], sw.denoise(y, "fast", x=t))


def test_a_few_blanks_in_an_even_axis_change_nothing(noisy):
    frame = denoise({"t": np.where(ROW % 133, ROW, np.nan), "y": noisy}).document.frame
    np.testing.assert_array_equal(frame["y"], sw.denoise(noisy, "fast"))


def test_rows_that_share_a_tick_of_the_clock_keep_their_order(rng):
    tone = np.sin(ROW / 2)
    assert error(denoise({"time": ROW // 10, "y": rng.normal(tone, 0.1)}).document.frame["y"], tone) < 0.07


def test_a_marker_with_a_number_is_no_sample(parse, noisy):
    rows = "".join(f"{n} {y}\n" for n, y in enumerate(noisy))
    io.write(io.denoise(parse(f"x y\n{rows}Scan 2\n{rows}"), "fast").document, "out.txt")
    assert "\nScan 2\n" in Path("out.txt").read_text()


def test_a_dose_without_effect_is_left_alone(rng):
    assert list(denoise({"dose": 1000 ** rng.random(N), "response": rng.normal(size=N)}).fits) == ["response"]


def test_scattered_points_are_no_series(rng):
    x, y = rng.random((2, N))
    with pytest.raises(ValueError, match=r"no column to denoise: x \(in no order"):
        denoise({"x": x, "y": y, "z": rng.normal(x + y, 0.1)})


def test_a_far_dose_is_a_position_and_an_unknown_one_is_none(rng):
    dose = rng.choice([0, 1, 2, 3, 4, 5, 6, 100], N).astype(float)
    response = rng.normal(np.sqrt(dose), 0.1)
    estimate = denoise({"dose": np.where(ROW == 7, np.nan, dose), "y": response}, x="dose").document.frame["y"]
    assert estimate[7] == response[7]
    assert error(estimate, np.sqrt(dose)) < 0.08


@pytest.mark.parametrize(("scale", "dtype"), [(1e12, np.float32), (1e100, float), (1e-100, float)])
def test_roles_do_not_depend_on_the_units(noisy, rng, scale, dtype):
    columns = {"y": (scale * noisy).astype(dtype), "z": rng.normal(0, scale, N).astype(dtype)}
    assert list(denoise({"t": ROW} | columns).fits) == ["y", "z"]


@pytest.mark.parametrize("order", [["dose", "y"], ["y", "dose"]])
@pytest.mark.parametrize(
    "draw", [lambda rng: rng.choice([0, 0.1, 0.3, 1, 3, 10, 30], N), lambda rng: rng.normal(0, 2, N)]
)
def test_a_response_is_not_taken_for_the_axis_of_its_dose(rng, draw, order):
    dose = draw(rng)
    columns = {"dose": dose, "y": rng.normal(np.tanh(dose), 0.1)}
    assert denoise({name: columns[name] for name in order}).passed == {"dose": "axis"}


def test_a_label_between_stars_is_no_comment(tmp_path):
    rows = [f"{'**Adelie**' if i == 0 else 'Gentoo'},Biscoe,{39.1 + i},male" for i in range(9)]
    (tmp_path / "birds.csv").write_text("\n".join(["species,island,bill,sex", *rows]))
    frame = io.read(tmp_path / "birds.csv").frame
    assert (list(frame), len(frame)) == (["species", "island", "bill", "sex"], 9)
