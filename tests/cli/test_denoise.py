"""`shrinkwave denoise`: batches, pipes, choices and failures."""

import html
import io as streams
import json
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr
from distributed import LocalCluster

import shrinkwave as sw
from shrinkwave import io
from shrinkwave.cli import feedback


@pytest.fixture(autouse=True)
def _scan(_in_empty_folder, noisy):
    pd.DataFrame({"t": np.arange(400), "y": noisy}).to_csv("scan.csv", index=False)


def files():
    return sorted(path.as_posix() for path in Path().rglob("*"))


def test_the_main_job(run, noisy):
    printed = run("denoise scan.csv").out
    assert "t (axis)" in printed
    assert "Wrote scan_denoised.csv" in printed
    np.testing.assert_array_equal(pd.read_csv("scan_denoised.csv")["y"], sw.denoise(noisy))


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "shrinkwave", "denoise", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Examples:" in done.stdout
    assert not re.findall(r"\| +(numpy|numba|pandas|rich)$", done.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("option", "names"),
    [("rule", sw.rules.RULES), ("threshold", sw.thresholds.SELECTORS), ("estimator", sw.thresholds.ESTIMATORS)],
)
def test_an_unknown_name_lists_the_choices(run, option, names):
    assert ", ".join(names) in run(f"denoise scan.csv --{option} other", status=1).err


@pytest.mark.parametrize(
    ("options", "method"),
    [
        ("--method fast", lambda: "fast"),
        ("--method db4 --rule soft --threshold universal", lambda: sw.Shrinkage("db4", "soft", "universal")),
        ("--rule firm:3 --threshold 0.3", lambda: sw.Shrinkage("sym8", sw.rules.Firm(3), 0.3)),
        (
            "--method cosine --rule hard --threshold confidence:0.5",
            lambda: sw.Shrinkage("cosine", "hard", sw.thresholds.Confidence(0.5)),
        ),
        (
            "--method haar --stationary --levels 3",
            lambda: sw.Shrinkage(sw.transforms.StationaryWavelet("haar", levels=3)),
        ),
        ("--rule soft --global", lambda: sw.Shrinkage("sym8", "soft", sw.thresholds.Sure(per_band=False))),
        ("--estimator james-stein", lambda: sw.Shrinkage(estimator="james-stein")),
    ],
)
def test_choices_mean_what_they_do_in_python(run, noisy, options, method):
    run(f"denoise scan.csv -o out.csv --noise 0.1 {options}")
    np.testing.assert_array_equal(pd.read_csv("out.csv")["y"], sw.denoise(noisy, method(), noise=0.1))


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("absent.csv", 1, "absent.csv: No such file"),
        ("scan.csv --method best", 1, "--method 'best' is unknown"),
        ("scan.csv --method fast --rule soft", 1, "Name a basis"),
        ("scan.csv --rule firm:x", 1, "number after its colon"),
        ("scan.csv --rule soft:2", 1, "--rule 'soft:2'"),
        ("scan.csv --rule hard --threshold sure", 1, "continuous"),
        ("scan.csv --noise -1", 1, "noise"),
        ("scan.csv --noise loud", 1, "loud"),
        ("scan.csv --axes one", 1, "--axes"),
        ("scan.csv --workers 0", 1, "--workers 0"),
        ("scan.csv -o out.doc", 1, "names no format"),
        ("scan.csv -o scan.csv/out.csv", 1, "scan.csv"),
        ("scan.csv --plot out.doc", 1, "doc"),
        ("scan.csv --report scan.csv --force", 1, "is an input"),
        ("scan.csv scan.csv -o out.csv", 1, "Name a folder"),
        ("scan.csv --colums y", 2, "--columns"),
    ],
)
def test_an_expected_failure_is_one_line_and_leaves_nothing(run, line, status, message):
    printed = run(f"denoise {line}", status=status).err
    assert message in printed
    assert printed.count("\n") == 1
    assert files() == ["scan.csv"]


def test_only_force_replaces_a_file(run):
    Path("out.csv").write_text("precious")
    Path("out.csv").chmod(0o600)
    assert "--force" in run("denoise scan.csv -o out.csv", status=1).err
    assert Path("out.csv").read_text() == "precious"
    run("denoise scan.csv -o out.csv --force -m haar")
    assert Path("out.csv").read_text().startswith("t,y")
    assert Path("out.csv").stat().st_mode & 0o777 == 0o600


def test_not_even_force_replaces_a_folder():
    Path("work.zarr").mkdir()
    with pytest.raises(IsADirectoryError):
        io.write(io.Grid(np.ones(9)), "work.zarr", force=True)


def test_a_batch_goes_on_after_a_bad_file(run):
    Path("more").mkdir()
    Path("more/bad.png").write_text("no picture")
    run("example more/other.npy")
    run("example more/scan.csv")
    printed = run("denoise scan.csv more -o clean --json --force -m haar", status=1)
    records = [json.loads(line) for line in printed.out.splitlines()]
    assert ["error" in record for record in records] == [False, True, False, True]
    assert records[0]["unchanged"] == {"t": "axis"}
    assert records[0]["signals"]["y"]["sigma"] == pytest.approx(0.1, rel=0.2)
    assert "written twice" in records[3]["error"]
    assert "2 of 4 inputs failed" in printed.err
    assert sorted(path.name for path in Path("clean").iterdir()) == ["other.npy", "scan.csv"]


def test_pipes(run, monkeypatch, noisy):
    monkeypatch.setattr(sys, "stdin", streams.TextIOWrapper(streams.BytesIO(Path("scan.csv").read_bytes())))
    printed = run("denoise - --method fast")
    np.testing.assert_array_equal(pd.read_csv(streams.StringIO(printed.out))["y"], sw.denoise(noisy, "fast"))
    assert "t (axis)" in printed.err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)])
def test_stopping_in_the_middle_of_a_write_leaves_the_old_file(run, monkeypatch, request, stop):
    def write_half(*_):
        signal.raise_signal(stop)

    before = signal.signal(stop, lambda *_: None)  # under nohup it would be ignored
    request.addfinalizer(lambda: signal.signal(stop, before))
    Path("out.csv").write_text("precious")
    monkeypatch.setattr("shrinkwave.io.formats.delimited_patch._patched", write_half)
    monkeypatch.setattr(os, "_exit", sys.exit)
    run("denoise scan.csv -o out.csv --force -m haar", status=130)
    assert files() == ["out.csv", "scan.csv"]
    assert Path("out.csv").read_text() == "precious"


def test_stopping_does_not_wait_for_a_busy_thread():
    script = """if True:
        import signal, threading
        from shrinkwave import io
        from shrinkwave.cli import stopping

        def stuck():
            with io.replacing("out.csv") as draft:
                draft.write_text("half")
                try:
                    signal.raise_signal(signal.SIGINT)
                finally:
                    threading.Event().wait()

        stopping.run_and_exit(stuck)
    """
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 130
    assert files() == ["scan.csv"]


def test_compiling_is_announced_once(capsys):
    from shrinkwave._native.compile import kernel

    feedback._say_compiling.cache_clear()
    with feedback.working("test"):
        kernel(lambda: 1)(), kernel(lambda: 2)()
    assert capsys.readouterr().err.count("compiling") == 1


def test_the_reports_call_repeats_the_run(run):
    Path("scan.csv").rename(name := "it's <b>.csv")
    run("denoise -o out.csv --plot out.png --report out.html --rule firm:3 --threshold bayes --x t --levels 4", name)
    page, first = Path("out.html").read_text("utf-8"), Path("out.csv").read_text()
    assert "<b>.csv" not in page
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")
    Path("out.csv").unlink()
    exec(html.unescape(re.search(r"import shrinkwave[^<]*", page)[0]), {})
    assert Path("out.csv").read_text() == first


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_a_zarr_group_keeps_its_labels(run, rng, version):
    counts = xr.DataArray(rng.poisson(50, (40, 50)), {"y": np.arange(40) / 2, "x": np.arange(50)}, attrs={"units": "e"})
    counts.to_dataset(name="counts").assign_attrs(site="north").chunk(16).to_zarr("in.zarr", zarr_format=version)
    run("denoise in.zarr -o out.zarr --method haar --noise 7")
    run("denoise in.zarr -o out.zarr --method haar --noise 7 --force")
    written = xr.open_zarr("out.zarr")
    assert (written.attrs, written["counts"].attrs, written["counts"].chunks[0]) == (
        {"site": "north"},
        {"units": "e"},
        (16, 16, 8),
    )
    xr.testing.assert_allclose(
        written["counts"], counts.copy(data=sw.denoise(counts.values, sw.Shrinkage("haar"), noise=7))
    )


def test_a_cluster_does_the_work(run, noisy):
    zarr.create_array("in.zarr", data=noisy, chunks=(100,))
    with LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        run(f"denoise in.zarr -o out.zarr --method haar --scheduler {cluster.scheduler_address}")
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) > 0
    np.testing.assert_allclose(zarr.open_array("out.zarr")[:], sw.denoise(noisy, sw.Shrinkage("haar")))


@pytest.mark.parametrize("packed", ["gz", "bz2", "xz"])
def test_a_packed_file_comes_back_packed(run, noisy, packed):
    pd.read_csv("scan.csv").to_csv(f"run.1.csv.{packed}", index=False)
    run(f"denoise run.1.csv.{packed} --noise 0")
    np.testing.assert_array_equal(pd.read_csv(f"run.1_denoised.csv.{packed}")["y"], noisy)
    assert "limit is 900" in run(f"denoise run.1.csv.{packed} -o out.csv --max-values 900", status=1).err


def test_an_array_takes_its_spacing_and_loses_its_hum(run, rng):
    np.save("in.npy", values := rng.normal(np.sin(2 * np.pi * 50 * np.arange(2000) / 500), 0.1))
    run("denoise in.npy -o out.npy -m haar --x 0.002 --hum 50 --strength 0.5")
    np.testing.assert_array_equal(
        np.load("out.npy"), sw.denoise(values, sw.Shrinkage("haar"), x=0.002, hum=50, strength=0.5)
    )


def test_a_report_names_no_folder(run):
    run("denoise --noise 0 --report page.html", str(Path("scan.csv").resolve()))
    assert Path.cwd().name not in Path("page.html").read_text()


def test_a_second_run_on_a_folder_passes_over_its_results(run):
    run("denoise . --noise 0")
    run("denoise . --noise 0 --force")
    assert files() == ["scan.csv", "scan_denoised.csv"]


def test_ctrl_c_during_the_opening_imports():
    program = """if True:
        import signal, sys
        sys.addaudithook(lambda event, about: event == "import" and about[0] == "typer" and signal.raise_signal(2))
        from shrinkwave.cli import main
        main(["denoise", "scan.csv"])
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "shrinkwave: stopped.\n")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_goes_to_standard_output(run):
    os.mkfifo("pipe")
    text = Path("scan.csv").read_text()
    threading.Thread(target=Path("pipe").write_text, args=[text], daemon=True).start()
    assert run("denoise pipe --noise 0").out == text


def test_the_summary_keeps_the_methods_repr_and_the_report_says_what_is_unchanged(run):
    assert "--levels" not in run("denoise scan.csv --method sym4 --report page.html").out
    assert "Unchanged: t (axis)" in Path("page.html").read_text()


def test_a_name_that_the_locale_cannot_spell_fails_nothing(run, monkeypatch, noisy):
    pd.DataFrame({"°C": noisy}).to_csv("in.csv", index=False)
    with Path("summary.txt").open("w", encoding="ascii") as file, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", file)
        run("denoise in.csv -m fast")
    assert r"\xb0C:" in Path("summary.txt").read_text()
