"""Each format, through its own library: without noise everything comes back, and with it only signals differ."""

import datetime
import decimal
import re
import struct
import zipfile
from pathlib import Path

import imagecodecs
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import soundfile
import tifffile
import xarray as xr
import zarr
from astropy.io import fits
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps, PngImagePlugin

import shrinkwave as sw
from shrinkwave import io
from shrinkwave.io.formats import matlab_elements

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata")
ROWS = 64
HAAR = sw.Shrinkage("haar")
SIGNAL = np.random.default_rng(0).normal(60 + 30 * np.sin(np.arange(ROWS) / 9), 5)
PICTURE = np.random.default_rng(0).normal(np.add.outer(np.arange(32), np.arange(48)) + 30, 5).round()
orders, few = st.sampled_from("<>"), settings(max_examples=12)


def denoised(values):
    return sw.denoise(np.asarray(values, float), HAAR, noise=5)


def there_and_back(name, noise=5, dtype=None, select=None, **options):
    """Write same.EXT without noise, which must be the very file, and out.EXT with it. Give the result and its notes."""
    document, suffix = io.read(name, select=select), Path(name).suffix
    io.write(io.denoise(document, HAAR, noise=0, **options).document, f"same{suffix}", force=True)
    assert contents(f"same{suffix}") == contents(name)
    result = io.denoise(document, HAAR, noise=noise, **options)
    return result.document, " ".join(io.write(result.document, f"out{suffix}", force=True, dtype=dtype))


def contents(name):
    return {
        file.relative_to(name): file.read_bytes() for file in [Path(name), *Path(name).rglob("*")] if file.is_file()
    }


def subsets(choices):
    return st.lists(st.sampled_from(list(choices)), unique=True)


FITS_COLUMNS = {
    "jd": {"format": "D", "bzero": 2450000, "array": 2450000.5 + np.arange(ROWS)},
    "scaled": {"format": "E", "bscale": 0.5, "array": np.arange(ROWS) / 2},
    "id": {"format": "K", "bzero": 2**63, "array": np.arange(ROWS, dtype="u8") + (2**64 - 99)},
    "ragged": {"format": "PJ()", "array": np.array([np.arange(row % 5) for row in range(ROWS)], object)},
    "stamp": {"format": "6E", "dim": "(3,2)", "array": np.ones((ROWS, 2, 3))},
    "word": {"format": "5A", "array": ["ab"] * ROWS},
    "good": {"format": "L", "array": np.arange(ROWS) % 2 == 0},
    "bits": {"format": "11X", "array": np.ones((ROWS, 11), bool)},
    "z": {"format": "M", "array": SIGNAL * 1j},
}
FITS_SIGNALS = [
    ("D", {}),
    ("E", {"TZERO": 1e3}),
    ("J", {}),
    ("I", {"TSCAL": 0.01}),
    ("I", {"TZERO": 32768, "TNULL": -32768}),
]


@given(subsets(FITS_COLUMNS), st.sampled_from(FITS_SIGNALS), st.integers(0, 9), st.booleans())
def test_fits_tables(others, signal, place, checksum):
    (form, cards), place = signal, min(place, len(others))
    raw = (SIGNAL - cards.get("TZERO", 0)) / cards.get("TSCAL", 1)
    raw[7] = cards.get("TNULL", raw[7])
    columns = [
        fits.Column(name, **FITS_COLUMNS[name] | {"array": FITS_COLUMNS[name]["array"].copy()}) for name in others
    ]
    columns.insert(place, fits.Column("y", form, "Jy", array=raw if form in "DE" else raw.round()))
    fits.HDUList([fits.PrimaryHDU(), fits.BinTableHDU.from_columns(columns), fits.ImageHDU(PICTURE)]).writeto(
        "in.fits", overwrite=True
    )
    with fits.open("in.fits", "update") as hdus:
        hdus[1].header.update({f"{key}{place + 1}": value for key, value in cards.items()})
    with fits.open("in.fits", "update") as hdus:
        hdus[1].add_checksum() if checksum else None
    table, _ = there_and_back("in.fits", columns="y")
    with fits.open("in.fits") as before, fits.open("out.fits") as after:
        free = ["HISTORY", "CHECKSUM", "DATASUM", *["NAXIS1", "THEAP", f"TFORM{place + 1}"] * (form == "J")]
        old, new = (
            [card.image for card in each[1].header.cards if card.keyword not in free] for each in (before, after)
        )
        assert new == old
        np.testing.assert_array_equal(after[2].data, PICTURE)
        for name in others:
            assert repr(after[1].data[name]) == repr(before[1].data[name])
        assert "shrinkwave" in str(after[1].header["HISTORY"])
        expected = table.frame["y"].to_numpy(float, na_value=0)
        np.testing.assert_allclose(after[1].data["y"], expected, atol=0.5 if "TNULL" in cards else 0.005)
        assert (expected[7] == 0) == ("TNULL" in cards)
        assert np.diff(expected[8:]).std() < np.diff(SIGNAL[8:]).std()
    with fits.open("out.fits") as after:
        assert after[1].verify_checksum() == (1 if checksum else 2)


@pytest.mark.parametrize(("form", "error"), [("F8.3", 1e-4), ("E12.4", 1e-4), ("D25.17", 1e-12), ("I5", 0.5)])
def test_fits_ascii_tables(form, error):
    values = np.where(np.arange(ROWS) == 7, -99, SIGNAL.round())
    columns = [fits.Column("name", "A4", array=["ab"] * ROWS), fits.Column("y", form, array=values, ascii=True)]
    fits.TableHDU.from_columns([*columns, fits.Column("n", "I3", array=np.arange(ROWS))]).writeto("in.fits")
    null = re.search(rb"-9[9.]\S*", Path("in.fits").read_bytes()[5760:])[0][: int(form[1:].split(".")[0])]
    fits.setval("in.fits", "TNULL2", value=null.decode(), ext=1)
    table, _ = there_and_back("in.fits", columns="y")
    written = io.read("out.fits").frame
    assert np.flatnonzero(written["y"].isna()).tolist() == [7]
    np.testing.assert_allclose(np.delete(fits.getdata("out.fits")["y"], 7), table.frame["y"].dropna(), atol=error)
    assert (written["n"].tolist(), set(written["name"])) == (list(range(ROWS)), {"ab"})


@given(
    st.sampled_from(["u1", "i2", "u2", "i4", "u4", "f4", "f8"]),
    st.sampled_from([fits.PrimaryHDU, fits.ImageHDU, fits.CompImageHDU]),
    st.sampled_from([None, "float32"]),
)
def test_fits_images(dtype, kind, stored):
    hdus = [kind(PICTURE.astype(dtype), fits.Header({"BUNIT": "Jy"})), fits.ImageHDU(np.ones((2, 2), "u2"))]
    fits.HDUList([fits.PrimaryHDU()] * (kind is not fits.PrimaryHDU) + hdus).writeto(
        "in.fits", overwrite=True, checksum=True
    )
    grid, _ = there_and_back("in.fits", dtype=stored)
    with fits.open("out.fits", checksum=True) as after:
        assert (after[-2].data.dtype.newbyteorder("="), after[-2].header["BUNIT"]) == (np.dtype(stored or dtype), "Jy")
        np.testing.assert_allclose(after[-2].data, grid.values, atol=1e-4 if stored else 0.5)
        assert after[-1].data.tolist() == [[1, 1], [1, 1]]


def test_fits_numbers_of_64_unsigned_bits():
    fits.writeto("in.fits", PICTURE.astype("u8"))
    there_and_back("in.fits")
    np.testing.assert_allclose(fits.getdata("out.fits"), denoised(PICTURE), atol=0.5)


ARROW_COLUMNS = {
    "id": pa.array([None, *range(2**64 - ROWS + 1, 2**64)], pa.uint64()),
    "small": pa.array([None, 1] * (ROWS // 2), pa.int32()),
    "lists": pa.array([[2**60 + 1, None]] * ROWS),
    "struct": pa.array([{"a": 2**60 + 1}, {"a": None}] * (ROWS // 2)),
    "map": pa.array([[("k", 1)]] * ROWS, pa.map_(pa.string(), pa.int8())),
    "time": pa.array(range(ROWS), pa.time64("ns")),
    "date": pa.array([datetime.date(1, 1, 1)] * ROWS),
    "when": pa.array(range(ROWS), pa.timestamp("ns", "Asia/Tokyo")),
    "money": pa.array([decimal.Decimal("1.10")] * ROWS),
    "kind": pa.array(["a", "b"] * (ROWS // 2)).dictionary_encode(),
    "bytes": pa.array([b"\xff"] * ROWS),
    "flag": pa.array([True, None] * (ROWS // 2)),
    "nothing": pa.nulls(ROWS),
}


@given(subsets(ARROW_COLUMNS), st.sampled_from(["float64", "float32", "Int64"]), st.sampled_from(["zstd", "none"]))
def test_parquet(others, dtype, compression):
    signal = pd.Series(SIGNAL.round(), pd.RangeIndex(400, 400 + ROWS)).mask(np.arange(ROWS) == 7).astype(dtype)
    table = pa.Table.from_pandas(signal.to_frame("y"))
    for name in others:
        table = table.append_column(
            pa.field(name, ARROW_COLUMNS[name].type, metadata={"unit": "V"}), ARROW_COLUMNS[name]
        )
    pq.write_table(table, "in.parquet", compression=compression, row_group_size=20)
    result, _ = there_and_back("in.parquet", columns="y")
    before, after = pq.read_table("in.parquet"), pq.read_table("out.parquet")
    assert after.drop_columns("y").equals(before.drop_columns("y"), check_metadata=dtype != "Int64")
    assert (after["y"].null_count, pq.read_metadata("out.parquet").num_row_groups) == (1, 4)
    written = pd.read_parquet("out.parquet", columns=["y"])["y"]
    assert written.index[0] == 400
    np.testing.assert_array_equal(written, result.frame["y"])


def test_sparks_timestamps_do_not_wrap():
    ends = pa.array([datetime.datetime(9999, 12, 31)] * ROWS)
    table = pa.table({"y": SIGNAL, "end": ends, "fine": ARROW_COLUMNS["when"]})
    pq.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    there_and_back("in.parquet", columns="y")
    assert pq.read_table("out.parquet", coerce_int96_timestamp_unit="us")["end"].to_pylist() == ends.to_pylist()
    assert pq.read_table("out.parquet")["fine"].cast("int64").to_pylist() == list(range(ROWS))


FIELDS = {
    "when": "M8[D]",
    "span": "m8[ms]",
    "xyz": "3f4",
    "id": "u8",
    "word": "U3",
    "code": "S2",
    "z": "c8",
    "inner": "i2,f4",
}


@given(subsets(FIELDS), st.sampled_from(["f4", "f8", "i2"]), orders)
def test_structured_arrays(others, dtype, order):
    records = np.ones(ROWS, np.dtype([("y", dtype), *((name, FIELDS[name]) for name in others)]).newbyteorder(order))
    records["y"] = SIGNAL
    np.save("in.npy", records)
    table, _ = there_and_back("in.npy", columns="y")
    written = np.load("out.npy")
    np.testing.assert_array_equal(written["y"], table.frame["y"])
    for name in others:
        np.testing.assert_array_equal(written[name], records[name], strict=True)


@given(
    st.sampled_from(["f4", "f8", "c16"]),
    orders,
    st.sampled_from("CF"),
    st.sampled_from([np.savez, np.savez_compressed]),
)
@few
def test_arrays_and_archives(dtype, order, layout, save):
    picture = PICTURE.astype(order + dtype, layout)
    np.save("in.npy", picture)
    save("in.npz", picture=picture, settings={"gain": 2}, when=np.datetime64("2024-01-01"))
    for suffix, load in (("npy", np.load), ("npz", lambda name: np.load(name)["picture"])):
        grid, _ = there_and_back(f"in.{suffix}")
        written = load(f"out.{suffix}")
        assert (written.dtype, written.flags.f_contiguous) == (picture.dtype, layout == "F")
        np.testing.assert_array_equal(written, grid.values)
    with zipfile.ZipFile("in.npz") as before, zipfile.ZipFile("out.npz") as after:
        assert [after.read(name) == before.read(name) for name in before.namelist()] == [False, True, True]


MATLAB_VALUES = {
    "z": np.array([[1j, 2]]),
    "flags": np.array([[True, False]]),
    "count": np.array([[2**60 + 1]]),
    "word": "Zoë",
    "nothing": np.empty((0, 3)),
    "empty": {},
    "cells": np.array([1.0, "a"], object),
    "sparse": scipy.sparse.csc_array(np.eye(3)),
}


@given(subsets(MATLAB_VALUES), st.booleans(), st.booleans(), st.sampled_from(["f8", "i2", "c8"]))
def test_matlab(others, nested, compressed, dtype):
    variables = {name: MATLAB_VALUES[name] for name in others} | {"image": PICTURE.astype(dtype)}
    scipy.io.savemat("in.mat", {"scan": variables} if nested else variables, do_compression=compressed)
    grid, _ = there_and_back("in.mat")
    before, after = (scipy.io.loadmat(name) for name in ("in.mat", "out.mat"))
    before, after = (each["scan"][0, 0] if nested else each for each in (before, after))
    np.testing.assert_array_equal(after["image"], grid.values)
    assert [repr(after[name]) for name in others] == [repr(before[name]) for name in others]


@pytest.mark.parametrize(
    "sample",
    sorted(Path(scipy.io.matlab.__file__).with_name("tests").glob("data/*_[67].*.mat"))
    + sorted(Path(scipy.io.matlab.__file__).with_name("tests").glob("data/some_functions.mat")),
    ids=lambda path: path.stem,
)
def test_what_matlab_itself_wrote_stays_byte_for_byte(sample):
    if scipy.io.matlab.matfile_version(str(sample))[0] != 1:
        pytest.skip("it is of another version")
    Path("in.mat").write_bytes(matlab_elements.replaced(sample.read_bytes(), {"picture": PICTURE}))
    grid, _ = there_and_back("in.mat", select="picture")
    assert Path("out.mat").read_bytes().startswith(sample.read_bytes())
    np.testing.assert_array_equal(scipy.io.loadmat("out.mat")["picture"], grid.values)


GEO = [
    (33550, "d", 3, (30.0, 30.0, 0.0), True),
    (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633), True),
    (274, "H", 1, 3, True),
]
TIFF_KINDS = {
    "geo": ((), {"extratags": GEO, "description": "run 7", "metadata": None}),
    "imagej": ((3, 2), {"imagej": True, "resolution": (2, 2), "metadata": {"axes": "ZCYX", "spacing": 0.3}}),
    "ome": ((3, 2), {"ome": True, "metadata": {"axes": "TCYX", "PhysicalSizeX": 0.25}}),
    "planar": ((3,), {"photometric": "rgb", "planarconfig": "separate"}),
    "negative": ((), {"photometric": "miniswhite", "bigtiff": True}),
}
TIFF_STORAGE = [
    {},
    {"compression": "lzw", "rowsperstrip": 5},
    {"compression": "zlib", "predictor": True, "tile": (16, 32)},
]


@given(
    st.sampled_from(list(TIFF_KINDS)),
    st.sampled_from(TIFF_STORAGE),
    st.sampled_from(["u1", "i2", "f4"]),
    orders,
    st.sampled_from([None, "uint16"]),
)
@settings(max_examples=60)
def test_tiff(kind, storage, dtype, order, stored):
    stack, described = TIFF_KINDS[kind]
    values = PICTURE + np.random.default_rng(1).integers(9, size=(*stack, *PICTURE.shape))
    tifffile.imwrite("in.tif", values.astype(dtype), byteorder=order, **described, **storage)
    grid, _ = there_and_back("in.tif", dtype=stored)
    free = {"StripOffsets", "StripByteCounts", "TileOffsets", "TileByteCounts"}
    free |= {"BitsPerSample", "SampleFormat", "ImageDescription", "Predictor", "RowsPerStrip"} if stored else set()
    with tifffile.TiffFile("in.tif") as before, tifffile.TiffFile("out.tif") as after:
        np.testing.assert_allclose(after.asarray(), grid.values, atol=0.5)
        assert (after.series[0].axes, after.series[0].kind) == (before.series[0].axes, before.series[0].kind)
        assert after.asarray().dtype == (stored or dtype)
        assert after.imagej_metadata == before.imagej_metadata
        if kind == "ome":
            assert (
                re.sub(' Type="\\w+"', ' Type="uint16"' if stored else r"\g<0>", before.ome_metadata)
                == after.ome_metadata
            )
        for old, new in zip(before.pages, after.pages, strict=True):
            tags = [{tag.name: tag.value for tag in page.aspage().tags if tag.name not in free} for page in (old, new)]
            assert tags[0] == tags[1]


@pytest.mark.parametrize(
    ("dtype", "text", "code"),
    [
        ("i2", "32767", 32767),
        ("i2", "9999", 9999),
        ("u1", "255.0", 255),
        ("f4", "-3.402823e+38", np.finfo("f4").min),
        ("f4", "-9999.9", -9999.9),
        ("f4", "nan", np.nan),
    ],
)
def test_no_data_is_missing_and_stays(dtype, text, code):
    holes = np.zeros(PICTURE.shape, bool)
    holes[5:9, 5:9] = True
    tifffile.imwrite("in.tif", np.where(holes, code, PICTURE).astype(dtype), extratags=[(42113, "s", 0, text, True)])
    there_and_back("in.tif")
    expected = np.where(holes, code, denoised(np.where(holes, np.nan, PICTURE)))
    np.testing.assert_allclose(tifffile.imread("out.tif"), expected, atol=0.51)


@given(
    st.sampled_from(["i1", "u1", "i2", "u4", "f4"]),
    st.lists(st.sampled_from([0, 1, 2, 126, 127]), min_size=1),
    st.lists(st.floats(-300, 300), min_size=1),
)
def test_no_estimate_is_stored_as_a_code(dtype, codes, estimates):
    grid = io.Grid(np.array([*estimates, *codes], float), dtype=dtype, blank=tuple(codes))
    io.write(grid, "out.npy", force=True)
    np.testing.assert_array_equal(np.isin(np.load("out.npy"), codes), np.isin(grid.values, codes))


def test_a_code_that_the_new_type_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="-9999 marks"):
        io.write(io.Grid(np.array([-9999.0, 3]), blank=-9999), "out.npy", dtype="uint8")


def test_floats_that_gdal_differenced_as_whole_numbers():
    tifffile.imwrite("in.tif", PICTURE.astype("f4").view("i4"), compression="zlib", predictor=True, metadata=None)
    with tifffile.TiffFile("in.tif", mode="r+b") as file:
        file.pages.first.tags["SampleFormat"].overwrite(3)
    grid, _ = there_and_back("in.tif")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), grid.values)
    assert abs(grid.values - PICTURE).mean() < 5


def test_overviews_come_from_the_result_and_a_mask_is_heeded():
    with tifffile.TiffWriter("in.tif") as file:
        file.write(np.where(PICTURE < 40, 255, PICTURE).astype("u1"), tile=(16, 16), compression="zlib", metadata=None)
        file.write(PICTURE >= 40, subfiletype=4, photometric="mask", metadata=None)
        file.write(PICTURE[::2, ::2].astype("u1"), subfiletype=1, metadata=None)
    there_and_back("in.tif")
    full, small = (tifffile.imread("out.tif", key=page) for page in (0, 2))
    expected = denoised(np.where(PICTURE < 40, np.nan, PICTURE))
    np.testing.assert_allclose(full, np.nan_to_num(expected, nan=255), atol=0.5)
    np.testing.assert_allclose(small[8:, 8:], full.reshape(16, 2, 24, 2).mean((1, 3))[8:, 8:], atol=0.5)


def test_ome_names_its_new_file_and_a_set_of_files_is_refused():
    def describe(*files):
        planes = "".join(
            f'<TiffData FirstC="{at}"><UUID FileName="{name}.tif">urn:uuid:{name}</UUID></TiffData>'
            for at, name in enumerate(files)
        )
        sizes = f'SizeX="48" SizeY="32" SizeZ="1" SizeT="1" SizeC="{len(files)}"'
        pixels = f'<Pixels DimensionOrder="XYCZT" Type="double" {sizes}>{planes}</Pixels>'
        xml = f'<OME xmlns="ome" UUID="urn:uuid:in"><Image>{pixels}</Image></OME>'
        tifffile.imwrite("in.tif", PICTURE, description=xml, metadata=None)

    describe("in")
    there_and_back("in.tif")
    assert 'FileName="out.tif"' in tifffile.tiffcomment("out.tif")
    describe("in", "other")
    with pytest.raises(ValueError, match="several files"):
        io.read("in.tif")


@pytest.mark.parametrize("target", ["out.tif", "out.png"])
@pytest.mark.parametrize("kind", ["ycbcr", "jpeg", "negative", "grey palette", "turned.jpg", "turned.tif"])
def test_a_viewer_shows_the_same_picture(kind, target):
    grey = PICTURE.astype("u1")
    colour, source = np.dstack([grey, 200 - grey, grey + 50]), kind if "." in kind else "in.tif"
    shuffled, (exif := Image.Exif())[274] = np.random.default_rng(0).permutation(256), 6
    {
        "ycbcr": lambda: tifffile.imwrite(
            source, np.asarray(Image.fromarray(colour).convert("YCbCr")), photometric="ycbcr", compression="lzw"
        ),
        "jpeg": lambda: tifffile.imwrite(source, colour, compression="jpeg"),
        "negative": lambda: tifffile.imwrite(source, grey, photometric="miniswhite"),
        "grey palette": lambda: tifffile.imwrite(
            source, shuffled[grey].astype("u1"), colormap=np.tile(np.argsort(shuffled) * 257, (3, 1)).astype("u2")
        ),
    }.get(kind, lambda: Image.fromarray(colour).save(source, exif=exif))()
    io.write(io.denoise(io.read(source), HAAR, noise=1).document, target)
    before, after = (
        np.asarray(ImageOps.exif_transpose(Image.open(name)).convert("RGB"), float) for name in (source, target)
    )
    assert 0 < np.abs(after - before).mean() < 2


@given(st.sampled_from(["L", "LA", "RGB", "RGBA", "I;16"]), st.text(), st.binary(min_size=1, max_size=9))
@few
def test_png(mode, text, private):
    (info := PngImagePlugin.PngInfo()).add_itxt("Comment", text)
    info.add(b"prVt", private)
    Image.fromarray(PICTURE.astype("u1")).convert(mode).save("in.png", dpi=(300, 300), pnginfo=info)
    grid, notes = there_and_back("in.png")
    before, after = Image.open("in.png"), Image.open("out.png")
    assert (after.mode, after.info, after.private_chunks, notes) == (mode, before.info, before.private_chunks, "")
    np.testing.assert_array_equal(imagecodecs.png_decode(Path("out.png").read_bytes()), np.rint(grid.values))


@given(st.sampled_from(["L", "RGB"]), st.binary(min_size=1, max_size=9), st.booleans())
@few
def test_jpeg(mode, comment, progressive):
    (exif := Image.Exif())[271] = "maker"
    private = b"\xff\xec\x00\x06Duck"
    Image.fromarray(PICTURE.astype("u1")).convert(mode).save(
        "in.jpg", exif=exif, comment=comment, xmp=b"<x/>", extra=private, progressive=progressive
    )
    grid, notes = there_and_back("in.jpg")
    assert (Image.open("out.jpg").applist, notes) == (Image.open("in.jpg").applist, "")
    assert np.abs(np.asarray(Image.open("out.jpg")) - grid.values).mean() < 1.5


@given(
    st.sampled_from([("WAV", "LITTLE"), ("WAV", "BIG"), ("WAVEX", "FILE"), ("RF64", "FILE")]),
    st.sampled_from(["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "ULAW", "ALAW"]),
    st.binary(max_size=9),
    st.sampled_from([None, None, "float32"]),
)
@settings(max_examples=60)
def test_wav(container, subtype, note, stored):
    (container, endian), order = container, "big" if container[1] == "BIG" else "little"
    samples = np.clip(np.c_[SIGNAL, SIGNAL[::-1]] / -60, -0.999, 1)
    soundfile.write("in.wav", samples, 8000, subtype, endian, container)
    chunk = b"bext" + len(note).to_bytes(4, order) + note + bytes(len(note) % 2)
    chunk = chunk if container != "RF64" else b"bext" + (2 * len(note)).to_bytes(4, order) + 2 * note
    content = bytearray(Path("in.wav").read_bytes().replace(b"data", chunk + b"data", 1))
    mask = slice(content.index(b"fmt ") + 28, content.index(b"fmt ") + 32)
    if container == "WAVEX":
        content[mask] = b"\x30\0\0\0"
    if container != "RF64":
        content[4:8] = (len(content) - 8).to_bytes(4, order)
    Path("in.wav").write_bytes(content)
    grid, notes = there_and_back("in.wav", noise=0.1, dtype=stored)
    written, info = Path("out.wav").read_bytes(), soundfile.info("out.wav")
    assert (chunk in written, info.format, info.subtype, notes) == (True, container, "FLOAT" if stored else subtype, "")
    assert container != "WAVEX" or written[mask] == content[mask]
    assert stored or len(written) == len(content)
    np.testing.assert_allclose(soundfile.read("out.wav")[0].clip(-1, 1), grid.values.clip(-1, 1), atol=0.025)


@given(st.sampled_from(["PCM_S8", "PCM_16", "PCM_24"]), st.binary(max_size=9))
@few
def test_flac(subtype, art):
    with soundfile.SoundFile("in.flac", "w", 8000, 1, subtype) as file:
        file.title = "dawn"
        file.write(SIGNAL / 128)
    picture = struct.pack(">II9sIIIIII", 3, 9, b"image/png", 0, 1, 1, 8, 0, len(art)) + art
    block, content = b"\6" + len(picture).to_bytes(3) + picture, Path("in.flac").read_bytes()
    Path("in.flac").write_bytes(content[:42] + block + content[42:])
    grid, _ = there_and_back("in.flac", noise=0.04)
    with soundfile.SoundFile("out.flac") as file:
        assert (file.title, file.subtype, block in Path("out.flac").read_bytes()) == ("dawn", subtype, True)
        np.testing.assert_allclose(file.read(), grid.values, atol=1 / 256)


@given(st.sampled_from([2, 3]), st.sampled_from(["f4", "f8", "i2"]), st.sampled_from(["_FillValue", "missing_value"]))
@few
def test_zarr_of_xarray(version, dtype, attribute):
    holed = xr.DataArray(
        np.where(PICTURE == 50, np.nan, PICTURE), {"y": np.arange(32), "x": np.arange(48)}, attrs={"units": "K"}
    )
    encoding = {"_FillValue": None} | {attribute: -9999, "dtype": dtype}
    holed.to_dataset(name="t").to_zarr("in.zarr", mode="w", zarr_format=version, encoding={"t": encoding})
    there_and_back("in.zarr")
    xr.testing.assert_allclose(xr.open_zarr("out.zarr")["t"], holed.copy(data=denoised(holed)), atol=1e-3)
    assert ((zarr.open("out.zarr")["t"][:] == -9999) == (PICTURE == 50)).all()


@pytest.mark.parametrize("version", [2, 3])
def test_ome_zarr(version):
    channels = np.stack([PICTURE + 9 * shift for shift in range(6)]).astype("u2")
    axes = [{"name": "c", "type": "channel"}, {"name": "y", "type": "space"}, {"name": "x", "type": "space"}]
    described = {"multiscales": [{"axes": axes, "datasets": [{"path": "0"}, {"path": "1"}]}]}
    root = zarr.create_group(
        "in.zarr", zarr_format=version, attributes=described if version == 2 else {"ome": described}
    )
    for name, values in {"0": channels, "1": channels[:, ::2, ::2], "labels/cells/0": channels}.items():
        root.create_array(name, data=values, chunk_key_encoding={"name": "v2", "separator": "/"})
    there_and_back("in.zarr")
    written = zarr.open_group("out.zarr")
    assert set(contents("out.zarr")) == set(contents("in.zarr"))
    np.testing.assert_allclose(written["0"][5], denoised(channels[5]))
    np.testing.assert_allclose(written["1"][:], written["0"][:].reshape(6, 16, 2, 24, 2).mean((2, 4)))
    np.testing.assert_array_equal(written["labels/cells/0"][:], channels)


def edit(name, changes):
    """Change the members of an archive by functions of their text."""
    with zipfile.ZipFile(name) as archive:
        members = {member: archive.read(member).decode() for member in archive.namelist()}
    with zipfile.ZipFile(name, "w") as archive:
        for member in members | changes:
            archive.writestr(member, changes.get(member, str)(members.get(member, "")))


SHEET = "xl/worksheets/sheet1.xml"
WORKBOOK_FEATURES = {
    "a stored result": lambda xml: xml.replace('</row><row r="4"', '<c r="H3"><f>B2</f><v>7</v></c></row><row r="4"'),
    "sparklines": lambda xml: xml.replace(
        "</worksheet>", '<extLst><ext uri="{05C60535}"><a xmlns="x14"/></ext></extLst></worksheet>'
    ),
    "a vast merge": lambda xml: xml.replace(
        "</sheetData>", '</sheetData><mergeCells><mergeCell ref="J1:AZ1048576"/></mergeCells>'
    ),
    "a prefix": lambda xml: re.sub(r"<(/?)(?!a )(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=", 1),
}


@given(subsets(WORKBOOK_FEATURES), st.sampled_from([0.25, 60_000]), st.booleans())
@few
def test_workbooks(features, milliseconds, fill):
    book = openpyxl.Workbook()
    book.active.append(["when", "y", "note"])
    for row, y in enumerate(SIGNAL.round(3)):
        book.active.append([45000 + row * milliseconds / 86_400_000, None if row == 7 else y, "a"])
        book.active.cell(row + 2, 1).number_format = "yyyy-mm-dd hh:mm:ss.000"
    book.create_sheet("other").append(["=Sheet!B2"])
    book.save("in.xlsx")
    for name in (name for name in WORKBOOK_FEATURES if name in features):
        edit("in.xlsx", {SHEET: WORKBOOK_FEATURES[name]})
    table, notes = there_and_back("in.xlsx", columns="y", missing="keep")
    if fill:
        table = io.denoise(io.read("in.xlsx"), HAAR, noise=5, columns="y", missing="fill").document
        io.write(table, "out.xlsx", force=True)
    assert (table.frame["when"].is_unique, table.frame["y"].hasnans, notes) == (True, not fill, "")
    written = openpyxl.load_workbook("out.xlsx", read_only=True).active.iter_rows(
        2, min_col=2, max_col=2, values_only=True
    )
    np.testing.assert_array_equal(np.array(list(written), float).ravel(), table.frame["y"])
    with zipfile.ZipFile("in.xlsx") as before, zipfile.ZipFile("out.xlsx") as after:
        for name in before.namelist():
            old, new = (re.sub(rb'<(x:|)c r="B\d+".*?</\1c>', b"", each.read(name)) for each in (before, after))
            assert new == old


def test_formulas_in_denoised_cells_give_way_and_the_others_are_worked_out_again():
    def share(xml):
        xml = re.sub(r'(<c r="B([3-9])"[^>]*>)', r'\1<f t="shared" si="0"/>', xml)
        xml = re.sub(r'(<c r="B2"[^>]*>)', r'\1<f t="shared" ref="B2:B9" si="0">A2*2</f>', xml)
        return re.sub(r'<c r="B9".*?</c>', '<c r="B9" t="e"><f t="shared" si="0"/><v>#N/A</v></c>', xml)

    pd.DataFrame({"t": range(ROWS), "y": SIGNAL}).to_excel("in.xlsx", index=False)
    listed = '<Override PartName="/xl/calcChain.xml" ContentType="chain"/></Types>'
    edit(
        "in.xlsx",
        {
            SHEET: share,
            "xl/calcChain.xml": str,
            "xl/workbook.xml": lambda xml: re.sub("<calcPr.*?>", "", xml),
            "[Content_Types].xml": lambda xml: xml.replace("</Types>", listed),
        },
    )
    table, notes = there_and_back("in.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert (sheet["B2"].value, sheet["B9"].value) == (table.frame["y"][0], "=A9*2")
    assert "7 formulas" in notes
    with zipfile.ZipFile("out.xlsx") as after:
        assert "calcChain" not in f"{after.namelist()}{after.read('[Content_Types].xml')}"
        assert b"fullCalcOnLoad" in after.read("xl/workbook.xml")


def test_another_format_is_told_what_it_lacks(run):
    np.savez("in.npz", picture=PICTURE, gain=2)
    assert "Not kept in the output: the variable 'gain'." in run("denoise in.npz -o out.npy --noise 0").out


def test_values_that_were_changed_in_place_are_written():
    np.save("in.npy", PICTURE)
    (grid := io.read("in.npy")).values[0, 0] = -1
    io.write(grid, "out.npy")
    assert np.load("out.npy")[0, 0] == -1


def test_a_tiff_without_a_tag_for_its_compression(rng):
    tifffile.imwrite("in.tif", rng.integers(99, size=(40, 40), dtype="u2"), byteorder=">", imagej=True)
    with tifffile.TiffFile("in.tif", mode="r+b") as file:  # ImageJ itself leaves it out
        file.filehandle.seek(file.pages.first.tags["Compression"].offset)
        file.filehandle.write((260).to_bytes(2))
    io.write(io.denoise(io.read("in.tif"), "fast", noise=30).document, "out.tif")
    assert tifffile.imread("out.tif").std() < 10
