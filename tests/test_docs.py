"""Every example in the manual runs, and its links and its API reference are sound."""

import doctest
import pkgutil
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import shrinkwave

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
on_each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@on_each_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    names = {"__name__": "manual"}
    for language, code in re.findall(
        r"^```(python|bash)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL
    ):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
        else:
            for line in re.findall(r"^shrinkwave .*", code, re.MULTILINE):
                done = subprocess.run([sys.executable, "-m", *shlex.split(line, comments=True)], capture_output=True)
                assert done.returncode == 0, done.stderr.decode()
    plt.close("all")


@on_each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), anchor


def test_the_reference_has_every_public_name():
    """A directive with no list of members shows its module's `__all__`. A module that loads lazily needs the list."""
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    listed = dict(re.findall(r"^::: (\S+)(?:\s+options:\s+members: \[(.*?)\])?", page, re.MULTILINE | re.DOTALL))
    for name, members in listed.items():
        module = import_module(name)
        if Path(module.__file__).with_suffix(".pyi").exists():
            shown = set(re.findall(r"\w+", members))
            assert [each for each in module.__all__ if each not in shown and f"{name}.{each}" not in listed] == []


def test_docstring_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [module.name for module in pkgutil.walk_packages(shrinkwave.__path__, "shrinkwave.")]
    results = [doctest.testmod(import_module(name)) for name in names if not name.endswith("__main__")]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
