"""The package in new processes: its disk cache, and several ways of running at once."""

import os
import re
import subprocess
import sys
import textwrap
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import pytest

import shrinkwave

SHRINK = """
    import shrinkwave as sw
    from shrinkwave._native.compile import on_compile
    compiled = []
    with on_compile(lambda: compiled.append(1)):
        print(sw.shrink(3.0, 1.0), bool(compiled))
"""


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


@pytest.mark.parametrize(
    "obstacle",
    [
        # How Numba tries a folder, and the only way to refuse root.
        "import tempfile; tempfile.TemporaryFile = lambda **_: open('/', 'w')",
        "from numba.core import caching; del caching.CompileResultCacheImpl",
    ],
    ids=["no folder is writable", "Numba has moved its cache"],
)
def test_works_without_a_disk_cache(obstacle):
    assert output(start(f"    {obstacle}{SHRINK}")) == "2.0 True"


def test_damaged_files_in_the_cache_are_compiled_again(tmp_path):
    def run():
        return output(start(SHRINK, NUMBA_CACHE_DIR=str(tmp_path)))

    def one_wrong_byte(saved):
        at = saved.index(b"ELF") + 200 if b"ELF" in saved else len(saved) // 2
        return saved[:at] + bytes([saved[at] ^ 1]) + saved[at + 1 :]

    run()
    for pattern, damage in [("*.nbi", lambda _: b""), ("*.nbc", one_wrong_byte)]:
        for file in tmp_path.rglob(pattern):
            file.write_bytes(damage(file.read_bytes()))
        assert run() == "2.0 True"
    assert run() == "2.0 False"


def test_a_disabled_compiler_is_named():
    code = """
        import shrinkwave as sw
        try:
            sw.denoise([0.0, 1.0, 3.0, 2.0] * 50, noise=1.0)
        except OSError as error:
            print(error)
    """
    assert output(start(code, NUMBA_DISABLE_JIT="1")).startswith("NUMBA_DISABLE_JIT is set")


@pytest.mark.parametrize(
    "name",
    [
        "numba.core.caching:CompileResultCacheImpl.reduce",
        "numba.core.caching:CompileResultCacheImpl.rebuild",
        "numba.core.caching:FunctionCache._impl_class",
        "numba.core.caching:FunctionCache.cache_path",
        "numba.core.caching:FunctionCache.flush",
        "numba.core.caching:FunctionCache.load_overload",
        "numba.core.caching:FunctionCache.save_overload",
        "numba.core.cgutils:alloca_once",
        "numba.core.cgutils:get_or_insert_function",
        "numba.core.codegen:get_host_cpu_features",
        "numba.core.event:install_listener",
        "numba.core.serialize:dumps",
    ],
)
def test_numba_still_has_the_private_name(name):
    module, attribute = name.split(":")
    assert attrgetter(attribute)(import_module(module)) is not None


def test_numba_still_keeps_a_functions_cache_in_the_same_attribute():
    import numba

    assert hasattr(numba.njit(lambda: 0)._cache, "load_overload")


def test_only_the_native_folder_imports_the_compiler():
    files = Path(shrinkwave.__file__).parent.rglob("*.py")
    users = [file for file in files if re.search(r"^ *(from|import) (numba|llvmlite)", file.read_text("utf-8"), re.M)]
    assert {file.parent.name for file in users} == {"_native"}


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
