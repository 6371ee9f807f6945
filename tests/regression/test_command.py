import io
import json
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest

from shrinkwave import cli
from shrinkwave.regression import cross_validate, path, select


@pytest.fixture
def frame(small):
    return pd.DataFrame(small[0], columns=list("abcdefgh")).assign(y=small[1])


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, frame, options="", status=0, **writing):
        frame.to_csv("data.csv", **{"index": False} | writing)
        with pytest.raises(SystemExit) as stop:
            cli.main([*command.split(), "data.csv", *options.split()])
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run


@pytest.fixture
def regress(run):
    return partial(run, "regress")


@pytest.fixture
def sites(frame):
    site = np.array(["North", "North", "South", "East"] * 25)
    return frame[["a", "b", "e"]].assign(site=site, y=frame.y + 5 * (site == "East"))


def test_it_prints_the_chosen_model(regress, frame, small):
    lines = regress(frame, "--target y --penalty mcp --choose 1se").out.splitlines()
    assert lines[0] == "y: 3 of 8 predictors, from 100 rows"
    assert [line.split()[0] for line in lines[4:8]] == ["(intercept)", "a", "e", "b"]
    assert lines[5].split()[1] == f"{cross_validate(*small, 'mcp', choice='1se').coef[0]:.6g}"


def test_json_holds_the_same_model_as_the_library(regress, frame, small):
    model = json.loads(regress(frame, "--target y --penalty scad --choose bic --json").out)
    chosen = select(*small, "scad")
    assert model["alpha"] == pytest.approx(chosen.alpha)
    assert [model["coefficients"].get(name, 0) for name in "abcdefgh"] == pytest.approx(chosen.coef)


def test_weights_and_kept_columns(regress, frame, small):
    weights = np.linspace(1, 3, 100)
    options = "--target y --alpha 0.5 --weights w --keep c --exclude g,h --json"
    model = json.loads(regress(frame.assign(w=weights), options).out)
    fits = path(small[0][:, :6], small[1], alphas=0.5, sample_weight=weights, penalty_weights=[1, 1, 0, 1, 1, 1])
    assert [model["coefficients"].get(name, 0) for name in "abcdef"] == pytest.approx(fits.coefs[0], abs=1e-5)


def test_an_untidy_table(regress, frame):
    site = np.array(["north", "north", "south", "west"] * 25)
    frame = frame.assign(y=frame.y + 5 * (site == "west"), site=site, name=[f"n{i}" for i in range(100)], empty=np.nan)
    frame = frame.sort_values("y").assign(row=range(1, 101))
    frame.loc[[3, 4], "b"] = np.nan
    printed = regress(frame, "--target y --penalty mcp --choose bic --json")
    model = json.loads(printed.out)
    assert set(model["coefficients"]) == {"a", "b", "e", "site=south", "site=west"}
    assert model["coefficients"]["site=west"] == pytest.approx(5, abs=0.6)
    for note in ("'name', which holds labels", "'row', which numbers the rows", "2 of 100 rows"):
        assert note in printed.err


def test_it_saves_the_model_and_a_figure_and_replaces_neither(regress, frame, tmp_path):
    options = "--target y --choose 1se --penalty mcp -o model.csv --plot path.png"
    regress(frame.rename(columns={"a": r"$\bad{$"}), options)
    assert pd.read_csv(tmp_path / "model.csv").term.tolist() == ["(intercept)", r"$\bad{$", "e", "b"]
    assert (tmp_path / "path.png").read_bytes().startswith(b"\x89PNG")
    assert "--force" in regress(frame, options, status=1).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target z", "--target 'z'"),
        ("--target text --family poisson", "holds text"),
        ("--target y --family cox", "--event"),
        ("--target y --event a", "--event 'a' holds"),
        ("--target y --offset text", "'u' in data row 1"),
        ("--target y --family poisson", "negative"),
        ("--target y --penalty hard", "continuous"),
        ("--target y --alpha -1", "alpha=-1"),
        ("--target y --alpha 1 --choose bic", "Give one"),
        ("--target y --noise 1", "--noise"),
        ("--target y --columns a,y", "holds the target"),
        ("--target y --columns a --keep b", "--keep 'b'"),
    ],
)
def test_a_failure_is_one_line(regress, frame, options, message):
    last = regress(frame.assign(text=["u", "v"] * 50), options, status=1).err.splitlines()[-1]
    assert last.startswith("error: ")
    assert message in last


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "multinomial", "cox"])
def test_the_family_is_inferred_and_a_saved_model_predicts_as_the_library(run, sites, outcome, family):
    X = sites.drop(columns="y")
    y, offset = (
        outcome(family, X[["a", "b", "e"]].to_numpy()),
        np.linspace(0, 0.5, 100) if family == "poisson" else None,
    )
    y = np.array(["no", "yes", "=1+1"])[y] if family.endswith("nomial") else y
    table = X.assign(y=y[:, 0], died=y[:, 1]) if family == "cox" else X.assign(y=y, span=offset).dropna(axis=1)
    more = {"cox": "--event died", "poisson": "--offset span"}.get(family, "")
    assert f"The family is {family}" in run("regress", table, f"-t y --alpha 0.01 -o model.json {more}").err
    fits = path(X, y, alphas=[0.01], family=family, offset=offset)
    expected, printed = (
        fits.predict(X, offset)[:, 0],
        run("predict model.json", table.drop(columns="y").iloc[:, ::-1]).out,
    )
    got = pd.read_csv(io.StringIO(printed))
    columns = {"binomial": "P(yes)", "multinomial": ["P(=1+1)", "P(no)", "P(yes)"]}.get(family, "prediction")
    np.testing.assert_allclose(got[columns], expected, atol=1e-4)
    assert ",=1+1" not in printed


def test_whole_numbers_that_are_no_counts_stay_gaussian(regress, frame):
    assert "family is gaussian" in regress(frame.assign(y=np.rint(4000 + 100 * frame.y)), "-t y --alpha 1").err


def test_predict_names_what_it_cannot_use(run, sites, tmp_path):
    run("regress", sites, "-t y --alpha 0.01 -o model.json")
    predict, new = partial(run, "predict model.json"), sites[:4].drop(columns="y")
    assert (
        "'site' holds 'West' in row 3, a label that the model has not seen"
        in predict(new.replace("South", "West"), status=1).err
    )
    assert "no column 'a'" in predict(new.drop(columns="a"), status=1).err
    predict(new.assign(site=[" north", "NA", "SOUTH", "East"]), "-o out.csv")
    whole = pd.read_csv(io.StringIO(predict(new).out)).prediction
    np.testing.assert_allclose(pd.read_csv("out.csv").prediction, whole.mask(whole.index == 1))
    saved = json.loads((tmp_path / "model.json").read_text())
    assert saved["version"] == 1
    for change, message in [({"version": 2}, "version 2"), ({"format": 1}, "not a model"), ({"inputs": 1}, "damaged")]:
        (tmp_path / "model.json").write_text(json.dumps(saved | change))
        assert message in predict(new, status=1).err


def test_numbers_can_be_categorical_and_the_seed_moves_the_folds(run, frame):
    table = frame.assign(dose=[1, 2, 5, 5] * 25, y=frame.y + [0, 9, 0, 0] * 25)
    models = [
        json.loads(run("regress", table, f"-t y --categorical dose --folds 3 --json --seed {s} -fo m.json").out)
        for s in (0, 1)
    ]
    assert models[0]["coefficients"]["dose=2"] == pytest.approx(9, abs=1)
    assert models[0]["cv_error"] != models[1]["cv_error"]
    got = pd.read_csv(io.StringIO(run("predict m.json", table.astype({"dose": float})).out))
    assert (got.prediction - got.y).std() < 1.1


@pytest.mark.parametrize("writing", [{}, {"quoting": 1}, {"index_label": "Unnamed: 0"}, {"index_label": "patient_id"}])
def test_the_index_of_a_filtered_frame_is_no_predictor(regress, frame, writing):
    table = frame.sort_values("y").reset_index(drop=True).query("c > -0.5")
    printed = regress(table, "-t y --alpha 0.1 --json", index=True, **writing)
    assert json.loads(printed.out)["predictors"] == 8
    assert "numbers the rows" in printed.err


@pytest.mark.parametrize(("mark", "options"), [("NA", ""), ("n/a", ""), ("unknown", "--na unknown")])
def test_a_missing_label_is_no_category(regress, sites, mark, options):
    sites.loc[:6, "site"] = mark
    model = json.loads(regress(sites, f"-t y --alpha 0.1 --json {options}").out)
    assert (model["rows"], model["predictors"]) == (93, 5)


def test_labels_that_differ_in_case_or_spaces_are_one_unless_they_are_exact(regress, sites):
    clean = regress(sites, "-t y --alpha 0.1").out
    sites.loc[[3, 7], "site"] = [" East ", "EAST"]
    printed = regress(sites, "-t y --alpha 0.1")
    assert printed.out == clean
    assert "'EAST' and 'East'" in printed.err
    assert "site=EAST" in regress(sites, "-t y --alpha 0.01 --categorical site").out


def test_a_date_is_left_out_or_is_a_number_of_days(regress, frame):
    days = np.arange(100) % 10
    table = frame.assign(day=pd.Timestamp("2024-01-25") + pd.to_timedelta(days, "D"), y=2 * days + frame.a / 100)
    assert "'day', which holds dates" in regress(table, "-t y --alpha 0").err
    model = json.loads(regress(table, "-t y --alpha 0 --columns day --json").out)
    assert model["coefficients"] == {"day": pytest.approx(2, abs=0.01)}


def test_an_infinite_cell_is_named(regress, frame):
    frame.loc[4, "c"] = -np.inf
    assert "'c' is infinite in data row 5" in regress(frame, "-t y", status=1).err


def test_any_label_can_be_printed_in_an_ascii_locale(regress, sites, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    regress(sites.replace("East", "Zürich"), "-t y --folds 2")
    assert rb"site=Z\xfcrich" in sys.stdout.buffer.getvalue()


@pytest.mark.parametrize(("codes", "event"), [((1, 2), "2"), ((1.0, 2.0), "2"), (("Alive", "Dead"), "dead")])
def test_an_event_can_be_named_by_its_code(regress, frame, outcome, small, codes, event):
    time, died = outcome("cox", small[0]).T
    plain, coded = frame.assign(y=time, status=died), frame.assign(y=time, status=np.take(codes, died.astype(int)))
    expected = regress(plain, "-t y --alpha 0.01 --event status").out
    assert regress(coded, f"-t y --alpha 0.01 --event status={event}").out == expected
    assert "never holds '7'" in regress(coded, "-t y --event status=7", status=1).err


def test_hazards_that_overflow_keep_their_order(run, frame, outcome, small):
    time, died = outcome("cox", small[0]).T
    table = frame.assign(y=time, died=died, a=frame.a + 2000)
    run("regress", table, "-t y --event died --alpha 0.01 -o model.json")
    got = pd.read_csv(io.StringIO(run("predict model.json", table).out))
    assert got.log_hazard.corr(table.a) > 0.5


def test_a_label_is_the_same_however_unicode_spells_it(run, sites):
    sites = sites.replace("East", "Ré")
    clean = run("regress", sites, "-t y --alpha 0.1 -o model.json").out
    expected = pd.read_csv(io.StringIO(run("predict model.json", sites).out)).prediction
    sites.loc[[2, 3], "site"] = ["\uff33outh", "Re\u0301"]
    assert run("regress", sites, "-t y --alpha 0.1").out == clean
    assert pd.read_csv(io.StringIO(run("predict model.json", sites).out)).prediction.equals(expected)


def test_predict_finds_a_respelled_column_but_not_one_in_another_unit(run, sites):
    def predict(name, status=0):
        return run("predict model.json", sites.rename(columns={"a": name}), status=status)

    run("regress", sites.rename(columns={"a": "body_mass [g]"}), "-t y --alpha 0.1 -o model.json")
    assert predict("Body Mass").out.splitlines()[1:] == predict("body_mass [g]").out.splitlines()[1:]
    assert "no column 'body_mass [g]'" in predict("body_mass [kg]", status=1).err
