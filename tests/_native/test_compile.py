"""The package in new processes: its disk cache, and several ways of running at once."""

import os
import subprocess
import sys
import textwrap

import pytest


def start(code, **environment):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    return subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True)


def output(process):
    text = process.communicate(timeout=300)[0]
    assert process.returncode == 0
    return text.strip()


def test_importing_loads_nothing_heavy():
    code = "import sys, shrinkwave; print({'numba', 'numpy', 'pandas', 'scipy', 'matplotlib'} & set(sys.modules))"
    assert output(start(code)) == "set()"


def test_first_runs_at_once_share_a_sound_cache(tmp_path):
    code = """
        import numpy as np, shrinkwave as sw
        from shrinkwave._native.compile import on_compile
        compiled = []
        with on_compile(lambda: compiled.append(1)):
            print([float(sw.shrink(np.array(4, kind), 2, rule)) for rule, kind in {}], bool(compiled))
    """
    cases = [("garrote", "f"), ("garrote", "d"), ("scaled-soft", "f"), ("scaled-soft", "d")]
    for process in [start(code.format([case]), NUMBA_CACHE_DIR=str(tmp_path)) for case in cases]:
        assert output(process).endswith("True")
    assert output(start(code.format(cases), NUMBA_CACHE_DIR=str(tmp_path))) == "[3.0, 3.0, 3.75, 3.75] False"


def test_penalties_cached_apart_do_not_run_each_others_code(tmp_path):
    code = """
        import numpy as np
        from shrinkwave.regression import path
        X = np.random.default_rng(0).standard_normal((40, 9))
        for penalty in {}:
            print(path(X, X @ np.arange(9), penalty, n_alphas=20).coefs.sum())
    """
    apart = [start(code.format([penalty]), NUMBA_CACHE_DIR=str(tmp_path)) for penalty in ("mcp", "scad")]
    expected = [output(process) for process in apart]
    assert output(start(code.format(["mcp", "scad"]), NUMBA_CACHE_DIR=str(tmp_path))).split() == expected


def test_works_where_no_cache_can_be_written():
    code = """
        import tempfile
        def refuse(*arguments, **keywords):
            raise PermissionError
        tempfile.TemporaryFile = refuse  # how Numba tries a folder, and the only way to refuse root
        import shrinkwave as sw
        from shrinkwave._native.compile import on_compile
        with on_compile(lambda: print("compiling")):
            print(sw.shrink(3.0, 1.0))
    """
    lines = output(start(code)).split()
    assert (lines[0], lines[-1]) == ("compiling", "2.0")


@pytest.mark.parametrize("pool", ["ThreadPool(2)", "get_context('fork').Pool(2)", "get_context('spawn').Pool(2)"])
def test_workers_give_the_same_result(pool):
    if "fork" in pool and not hasattr(os, "fork"):
        pytest.skip("this system cannot fork")
    code = f"""
        from multiprocessing import get_context
        from multiprocessing.pool import ThreadPool
        import numpy as np, shrinkwave as sw
        y = np.sin(np.arange(40_000) / 50) + np.random.default_rng(0).standard_normal(40_000)
        expected = sw.denoise(y, workers=2)
        with {pool} as pool:
            print(all(np.array_equal(each, expected) for each in pool.map(sw.denoise, [y, y])))
    """
    assert output(start(code)) == "True"
