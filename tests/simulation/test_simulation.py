import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import shrinkwave as sw
from shrinkwave import cli
from shrinkwave.simulation import SureTuned, Thresholding, Vectorised, exhibits, standard_signal, study

THETA = np.repeat([4.0, 0.0], [6, 58])
# Risk, survivors and selection errors of hard, soft, firm and scaled soft, from an independent run of 5,000 trials.
COMPARISON = [
    [0.031, 0.120, 0.073, 0.049, 0.784, 0.536, 0.648, 0.572],
    [5.2, 34.6, 9.0, 7.1, 26.3, 126.7, 78.4, 75.7],
    [0.2, 29.6, 4.0, 2.1, 38.0, 77.6, 45.2, 42.7],
]


def assert_within_error(table, measure, expected, slack=0.0):
    assert (abs(table[measure] - expected) <= 4 * table[f"{measure}_se"] + slack).all()


@pytest.fixture(scope="module")
def reproduced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproduced") / "new"
    with pytest.raises(SystemExit, match="0"):
        cli.main(["reproduce", "-o", str(folder)])
    return folder


def test_reproduce_writes_a_figure_and_a_table_of_each_exhibit(reproduced, capsys):
    assert {path.name for path in reproduced.iterdir()} == {
        f"{name}.{suffix}" for name in exhibits.catalogue(2, 0) for suffix in ("csv", "png")
    }
    with pytest.raises(SystemExit, match="1"):
        cli.main(["reproduce", "-o", str(reproduced)])
    assert "--force" in capsys.readouterr().err


def test_the_comparison_of_rules_agrees_with_an_independent_run(reproduced):
    table = pd.read_csv(reproduced / "rules-compared.csv")
    for measure, expected, rounding in zip(
        ["risk", "survivors", "selection_errors"], COMPARISON, [5e-4, 0.05, 0.05], strict=True
    ):
        assert_within_error(table, measure, expected, rounding)


def test_figure_2_simulated_agrees_with_exact(reproduced):
    table = pd.read_csv(reproduced / "risk-curves.csv")
    for measure in "risk", "dof", "search_dof", "survivors":
        assert_within_error(table, measure, table[f"exact_{measure}"], 0.01)
    continuous = table[table["estimator"] != "hard"]
    assert_within_error(continuous, "sure", continuous["exact_risk"])
    best = table.loc[table.groupby("estimator")["risk"].idxmin()].set_index("estimator")["threshold"]
    assert best["soft"] == 0.1 and min(best["hard"], best["scaled-soft(21)"]) > 0.2


def test_the_lectures_tables_show_what_they_claim(reproduced):
    oracle, minimax, stein = (
        pd.read_csv(reproduced / f"{name}.csv") for name in ["oracle-inequality", "sparse-minimax", "james-stein"]
    )
    assert (oracle["soft"] <= oracle["oracle bound"]).all()
    assert (minimax["soft, worst case"] <= minimax["sharper bound"]).all()
    np.testing.assert_allclose(stein["James–Stein"], 512, rtol=0.01)
    assert stein["soft"].iloc[0] < 20 and stein["soft"].iloc[-1] > 512
    exponents = pd.read_csv(reproduced / "bases-compared.csv").groupby(["data", "basis"])["exponent"].first()
    assert (exponents["smooth"].idxmax(), exponents["piecewise smooth"].idxmax()) == ("Fourier", "sym4 wavelet")


def test_a_penalty_is_recovered_from_its_rule():
    scad = sw.rules.SCAD().formulas
    bare = sw.rules.Rule("bare", sw.rules.Formulas(scad.value, scad.slope), 3.7)
    table = exhibits.rule_curves(bare, 2.0).table
    np.testing.assert_allclose(table["penalty"], sw.rules.SCAD().penalty(table["u"], 2.0), atol=1e-4)


def test_results_draw_themselves(rng):
    u = THETA + rng.normal(size=64)
    for result in (
        sw.risk.sure_curve(u, 1, "soft"),
        sw.sparsity.decay(u),
        sw.sparsity.error_curve(u),
        exhibits.unit_balls(),
    ):
        figure = result.plot()
        assert np.isfinite(figure.axes[0].lines[0].get_ydata()).all()
        pyplot.close(figure)


def test_every_kind_of_estimator_sees_the_same_draws():
    estimators = {
        "rule": Thresholding("soft", 3.0),
        "tuned": SureTuned("soft", [3.0]),
        "method": sw.Shrinkage("identity", "soft", 3.0),
        "function": lambda u: sw.shrink(u, 3.0),
        "batch": Vectorised(lambda u: sw.shrink(u, 3.0)),
    }
    table = study(estimators, THETA, 2.0, trials=200).set_index("estimator")
    common = table.drop(columns=["threshold", "sure", "sure_se"])
    np.testing.assert_allclose(common, np.tile(common.iloc[0], (5, 1)))
    np.testing.assert_allclose(table["sure"], [table["sure"].iloc[0]] * 3 + [np.nan] * 2)
    assert table["sure_se"]["method"] == pytest.approx(table["sure_se"]["rule"], rel=0.5)


@pytest.mark.parametrize("truth", [THETA, THETA.reshape(8, 8) * 1j])
def test_the_raw_observation_has_its_known_moments(truth):
    parts = 2 if truth.dtype == complex else 1
    table = study({"raw": lambda u: u}, truth, 3.0, trials=2000)
    assert_within_error(table, "risk", 64 * parts * 9)
    assert_within_error(table, "dof", 64 * parts)
    assert table["risk_se"][0] == pytest.approx(9 * np.sqrt(128 * parts / 2000), rel=0.1)
    assert (table["false_keeps"][0], table["false_drops"][0]) == (58, 0)


def test_a_study_depends_on_its_seed_alone():
    def run(**settings):
        return study({"firm": SureTuned("firm", [1, 2, 3])}, THETA, trials=300, **settings)

    pd.testing.assert_frame_equal(run(workers=1), run(workers=3), check_exact=True)
    assert run(seed=1)["risk"][0] != run()["risk"][0]


def test_a_wavelet_method_on_a_standard_signal():
    basis = sw.transforms.Wavelet("sym4", edges="periodic")
    table = study({"soft": sw.Shrinkage(basis, "soft", 2.0)}, "Doppler", trials=200)
    approximation, *details = basis.forward(standard_signal("doppler"))
    exact = sw.risk.exact(np.concatenate([band.values for band in details]), 1.0, "soft", 2.0)
    for measure, expected in ("risk", exact.risk), ("sure", exact.risk), ("survivors", exact.survivors):
        assert_within_error(table, measure, expected + approximation.values.size)
    assert table["selection_errors"].isna().all()


@pytest.mark.parametrize("n", [49, 103, 1000])
def test_standard_signals_have_the_length_asked_for(n):
    for name in "Blocks", "Bumps", "HeaviSine", "Doppler":
        signal = standard_signal(name, n)
        assert (signal.size, signal.std()) == pytest.approx((n, 7))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: study({"a": abs}, THETA, trials=1), "trials=1 .* from 2 up"),
        (lambda: study({"a": abs}, "Dopler"), "Doppler"),
        (lambda: study({"a": np.diff}, THETA), r"'a' gave estimates of shape \(63,\)"),
        (lambda: study({"a": lambda u: u * np.nan}, THETA), "'a' holds missing"),
        (lambda: study({"a": sw.rules.Soft()}, THETA), r"Thresholding\(rule, threshold\)"),
        (lambda: study({"a": SureTuned("hard", [1.0])}, THETA), "jumps"),
        (lambda: exhibits.oracle_inequality(n=8), "nonzeros=32 .* to 8"),
    ],
)
def test_errors(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_search_dof_need_an_orthonormal_basis():
    kinds = {"orthonormal": sw.transforms.Wavelet, "redundant": sw.transforms.StationaryWavelet}
    methods = {name: sw.Shrinkage(kind("db2", 3, "periodic"), "soft", 1.0) for name, kind in kinds.items()}
    table = study(methods, np.zeros(64), trials=400).set_index("estimator")
    assert abs(table.search_dof["orthonormal"]) < 4 * table.search_dof_se["orthonormal"]
    assert np.isnan(table.search_dof["redundant"])
