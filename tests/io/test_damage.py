"""Files that are cut short or far too large, and writes that fail."""

import gzip
import os
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import tifffile
import zarr
from astropy.io import fits

from shrinkwave import io
from shrinkwave.io import examples, formats

BINARY = [".xlsx", ".parquet", ".npy", ".npz", ".mat", ".png", ".jpg", ".tif", ".fits", ".wav", ".flac"]
BINARY += [".h5", ".nc", ".nii", ".edf", ".bmp", ".gif", ".webp", ".jp2"]


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
@pytest.mark.parametrize("suffix", [*BINARY, ".csv.gz"])
def test_a_file_that_is_cut_short_is_refused_as_such(suffix, share):
    io.write(examples.for_suffix(suffix), path := Path(f"in{suffix}"))
    os.truncate(path, int(share * path.stat().st_size))
    with pytest.raises(ValueError, match="cut short"):
        io.read(path)


@pytest.mark.parametrize("share", [0.3, 0.6, 0.97, 0.999])
@pytest.mark.parametrize("settings", [{"imagej": True}, {"ome": True}, {"metadata": None, "compression": "zlib"}, {}])
def test_a_stack_that_is_cut_short_is_refused_as_such(rng, settings, share):
    tifffile.imwrite(path := Path("in.tif"), rng.integers(999, size=(6, 30, 40), dtype="u2"), **settings)
    os.truncate(path, int(share * path.stat().st_size) - 30)
    with pytest.raises(ValueError, match="cut short"):
        io.read(path)


def test_a_fits_file_that_ends_in_a_later_header_is_cut_short():
    fits.HDUList([fits.PrimaryHDU(np.ones((9, 9))), fits.ImageHDU(np.ones((9, 9)))]).writeto("in.fits")
    os.truncate("in.fits", 2 * 2880 + 200)
    with pytest.raises(ValueError, match="cut short"):
        io.read("in.fits")


def test_a_wav_that_went_down_a_pipe_is_whole():
    io.write(examples.tune(), path := Path("in.wav"))
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 4 + content[8:40] + b"\xff" * 4 + content[44:])
    assert io.read(path).values.shape == examples.tune().values.shape


@pytest.mark.parametrize("suffix", BINARY)
def test_a_draft_that_is_not_whole_replaces_nothing(monkeypatch, suffix):
    module = formats.load(formats.find(suffix))

    def write_half(document, path, write=module.write):
        write(document, path)
        os.truncate(path, path.stat().st_size // 2)

    monkeypatch.setattr(module, "write", write_half)
    Path(f"out{suffix}").write_text("precious")
    with pytest.raises(ValueError, match="could not be read back"):
        io.write(examples.for_suffix(suffix), f"out{suffix}", force=True)
    assert [path.read_text() for path in Path().iterdir()] == ["precious"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_short_write_that_nobody_noticed_replaces_nothing():
    program = """if True:
        import resource
        from shrinkwave import io
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        with io.replacing("out.txt", force=True) as draft, draft.open("wb", buffering=0) as file:
            file.write(bytes(9000))
    """
    Path("out.txt").write_text("precious")
    assert (
        "too large: 'out.txt'"
        in subprocess.run([sys.executable, "-Bc", program], capture_output=True, text=True).stderr
    )
    assert [path.read_text() for path in Path().iterdir()] == ["precious"]


def test_the_limit_holds_for_nested_values():
    scipy.io.savemat("in.mat", {"scan": {"inner": np.array([np.zeros(9000, "u1"), 1], object)}}, do_compression=True)
    pq.write_table(pa.table({"y": [1.0], "inner": [[0] * 9000]}), "list.parquet")
    pq.write_table(pa.table({"y": [1.0] * 100, "text": ["a" * 1000] * 100}), "text.parquet")
    Path("in.csv.gz").write_bytes(gzip.compress(b"1\n" * 9000))
    for name in ("in.mat", "list.parquet", "text.parquet", "in.csv.gz"):
        with pytest.raises(ValueError, match="the limit is 5,000"):
            io.read(name, max_values=5000)


def test_what_would_take_gigabytes_is_refused_at_once():
    zarr.create_array("in.zarr", shape=(10**4, 10**4), chunks=(1, 1), dtype="f4")
    Path("in.csv.gz").write_bytes(gzip.compress(b"1" * 2**22) * 300)
    packed = zlib.compress(np.array([14, 2**31], "<u4").tobytes())
    Path("in.mat").write_bytes(b"MATLAB".ljust(124) + b"\0\1IM" + np.array([15, len(packed)], "<u4").tobytes() + packed)
    book = openpyxl.Workbook()
    for place in range(1, 8000):
        book.active.cell(place, place, 1)
    book.save("in.xlsx")
    for name in ("in.zarr", "in.csv.gz", "in.mat", "in.xlsx"):
        with pytest.raises(ValueError, match="--max-values"):
            io.read(name)


def test_a_store_is_not_written_into_itself_or_over_its_group(run):
    zarr.create_group("g.zarr").create_array("y", data=np.arange(99.0))
    for line in ("g.zarr -o g.zarr/clean.zarr", "g.zarr/y -o g.zarr --force"):
        assert "inside the other" in run(f"denoise {line} --noise 0", status=1).err
    with pytest.raises(ValueError, match="inside the other"):
        io.write(io.read("g.zarr"), "g.zarr/clean.zarr")
    assert sorted(path.name for path in Path("g.zarr").iterdir()) == ["y", "zarr.json"]
