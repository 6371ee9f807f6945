from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from shrinkwave import cli, io

# No deadline: the first example waits for the compiler.
settings.register_profile(
    "seeded", derandomize=True, max_examples=30, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def data():
    """Public recordings that are kept beside the checkout, and not in it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public recordings are not beside the checkout")
    return folder


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    """Run the command in this process."""

    def run(line, *more, status=0):
        with pytest.raises(SystemExit) as stop:
            cli.main([*line.split(), *more])
        out, err = capsys.readouterr()
        err = "".join(line for line in err.splitlines(keepends=True) if "compiling" not in line)
        assert stop.value.code == status, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def parse(tmp_path):
    """Read text as a table."""

    def parse(text, encoding="utf-8", **options):
        (tmp_path / "table.txt").write_bytes(text.encode(encoding))
        return io.read(tmp_path / "table.txt", **options)

    return parse


@pytest.fixture
def clean():
    return np.sin(np.linspace(0, 6, 400))


@pytest.fixture
def noisy(clean, rng):
    return rng.normal(clean, 0.1)
