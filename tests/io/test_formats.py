"""Each format through its own library, there and back."""

import io as streams
import struct
import sys
import zlib
from dataclasses import replace
from pathlib import Path

import h5py
import imagecodecs
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import soundfile
import tifffile
from astropy.io import fits
from PIL import Image, PngImagePlugin

import shrinkwave as sw
from shrinkwave import io
from shrinkwave.io import formats


def through(source, target, **options):
    result = io.denoise(io.read(source), "fast", **options)
    io.write(result.document, target)
    return result


@pytest.fixture
def picture(rng):
    return rng.normal(np.add.outer(np.arange(32), np.arange(40)) * 2.0 + 60, 10).round()


@pytest.mark.parametrize("suffix", formats.listed(written=True).split())
def test_every_format_is_exact_without_noise_and_changes_with_it(run, suffix):
    run(f"example in{suffix}")
    run(f"denoise in{suffix} -o same{suffix} --noise 0")
    run(f"denoise in{suffix} -o clean{suffix} --method haar")
    before, same, clean = (
        np.asarray(io.read_table(f"{name}{suffix}").frame.iloc[:, -1], dtype=float) for name in ("in", "same", "clean")
    )
    np.testing.assert_array_equal(same, before)
    assert np.diff(clean).std() < np.diff(before).std()


@pytest.mark.parametrize("suffix", formats.listed().split()[1:])
def test_a_damaged_file_gets_one_line(run, suffix):
    Path(f"bad{suffix}").write_bytes(b"not what it says it is\n" * 20)
    assert run(f"denoise bad{suffix}", status=1).err.count("\n") == 1


@pytest.mark.parametrize("suffix", formats.listed(written=True).split())
def test_every_format_heeds_the_limit(run, suffix):
    run(f"example in{suffix}")
    assert "the limit is 100." in run(f"denoise in{suffix} --max-values 100", status=1).err


def test_false_headers_are_refused_before_memory_is_taken():
    with Path("huge.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    Image.new("L", (1, 1)).save(small := streams.BytesIO(), "PNG")
    header = b"IHDR" + struct.pack(">II", 10**5, 10**5) + small.getvalue()[24:29]
    Path("huge.png").write_bytes(
        small.getvalue()[:12] + header + zlib.crc32(header).to_bytes(4) + small.getvalue()[33:]
    )
    for name in ("huge.npy", "huge.png"):
        with pytest.raises(ValueError, match="the limit is 500,000,000"):
            io.read(name)


def test_pickles_are_not_loaded():
    np.save("objects.npy", np.array([{}, {}]))
    with pytest.raises(ValueError, match="pickled"):
        io.read("objects.npy")


@pytest.mark.parametrize(
    ("suffix", "library", "extra"),
    [
        (".parquet", "pyarrow", "parquet"),
        (".fits", "astropy", "fits"),
        (".zarr", "dask", "zarr"),
        (".nii", "nibabel", "nifti"),
        (".h5", "h5py", "hdf5"),
        (".nc", "netCDF4", "netcdf"),
        (".edf", "edfio", "edf"),
        (".las", "lasio", "las"),
        (".dcm", "pydicom", "dicom"),
        (".abf", "pyabf", "abf"),
        (".jdx", "nmrglue", "jcamp"),
    ],
)
def test_a_missing_extra_is_named(run, monkeypatch, suffix, library, extra):
    for name in [name for name in sys.modules if name.startswith(library)] + [library]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, f"shrinkwave.io.formats.{extra}", raising=False)
    Path(f"in{suffix}").write_text("anything")
    assert f"pip install 'shrinkwave[{extra}]'" in run(f"denoise in{suffix}", status=1).err


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_eight_bits_are_rounded_and_clipped(suffix):
    io.write(io.Grid(np.array([[-3.2, 0.4, 0.6], [254.4, 255.6, 260]]), dtype=np.uint8), f"out{suffix}")
    assert np.asarray(Image.open(f"out{suffix}")).tolist() == [[0, 0, 1], [254, 255, 255]]


@pytest.mark.parametrize(
    ("values", "stored"), [([-3.2, 260], [0, 255]), ([0.2, 1.01], [51, 255]), ([3.2, 4000.7], [3, 4001])]
)
def test_fractions_find_their_depth_in_a_png(values, stored):
    io.write(io.Grid(np.array([values])), "out.png")
    assert np.asarray(Image.open("out.png")).tolist() == [stored]


def test_values_that_a_format_would_ruin_are_refused():
    for values, name, message in [
        (np.array([[-500.0, 3]]), "out.png", "do not fit"),
        (np.array([[4000, 3]], np.uint16), "out.jpg", "do not fit"),
        (np.zeros((5, 6, 7)), "out.png", "no picture"),
        (np.zeros((5, 6, 7)), "out.csv", "does not fit in a table"),
        (np.zeros(9), "out.wav", "--rate"),
        (np.zeros(9), "out.doc", "names no format"),
    ]:
        with pytest.raises(ValueError, match=message):
            io.write(io.Grid(values), name)
    assert not list(Path().iterdir())


def test_png_keeps_alpha_and_tags(picture, rng):
    pixels = np.dstack([picture, picture[::-1], picture[:, ::-1], rng.integers(0, 256, picture.shape)]).astype(np.uint8)
    (info := PngImagePlugin.PngInfo()).add_text("Author", "Zoë")
    Image.fromarray(pixels).save("in.png", dpi=(300, 300), pnginfo=info)
    through("in.png", "out.png")
    image = Image.open("out.png")
    assert (image.info["Author"], round(image.info["dpi"][0])) == ("Zoë", 300)
    np.testing.assert_array_equal(np.asarray(image)[..., 3], pixels[..., 3])
    np.testing.assert_array_equal(np.asarray(image)[..., :3], sw.denoise(pixels[..., :3], "fast").round())


def test_png_keeps_sixteen_bit_colour(rng):
    pixels = rng.integers(0, 2**16, (9, 8, 3), dtype=np.uint16)
    Path("in.png").write_bytes(imagecodecs.png_encode(pixels))
    through("in.png", "out.png", noise=0)
    np.testing.assert_array_equal(imagecodecs.png_decode(Path("out.png").read_bytes()), pixels)


@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_grey_saved_as_colour_is_denoised_as_grey(picture, mode):
    Image.fromarray(picture.astype(np.uint8)).convert(mode).save("in.png")
    through("in.png", "out.png")
    np.testing.assert_array_equal(np.asarray(Image.open("out.png"))[..., 1], sw.denoise(picture, "fast").round())


@pytest.mark.parametrize("target", ["out.jpg", "out.png"])
def test_jpeg_keeps_its_orientation(picture, target):
    (exif := Image.Exif())[274] = 6
    Image.fromarray(picture.astype(np.uint8)).save("in.jpg", exif=exif)
    through("in.jpg", target, noise=5)
    assert Image.open(target).getexif()[274] == 6


TIFFS = {
    "imagej": (
        (5, 2, 32, 40),
        {"imagej": True, "resolution": (2, 2), "metadata": {"axes": "ZCYX", "spacing": 0.3, "unit": "um"}},
    ),
    "ome": ((5, 32, 40), {"ome": True, "metadata": {"axes": "TYX", "PhysicalSizeX": 0.25}}),
    "shaped": ((3, 32, 40), {"photometric": "minisblack", "metadata": {"lens": "40x"}}),
    "lzw": ((32, 40), {"compression": "lzw", "description": "run 7", "metadata": None, "byteorder": ">"}),
    "planar": ((3, 32, 40), {"photometric": "rgb", "planarconfig": "separate", "resolution": (300, 300)}),
    "pages": ((5, 32, 40), {"metadata": None, "extratags": [(33550, "d", 3, (30.0, 30.0, 0.0), True)]}),
}


@pytest.mark.parametrize(("shape", "settings"), TIFFS.values(), ids=TIFFS)
def test_tiff_keeps_its_layout_and_metadata(picture, rng, shape, settings):
    tifffile.imwrite("in.tif", rng.normal(picture * 20, 200, shape).clip(0).astype(np.uint16), **settings)
    through("in.tif", "out.tif")
    with tifffile.TiffFile("in.tif") as before, tifffile.TiffFile("out.tif") as after:
        for name in ("shape", "dtype", "axes"):
            assert getattr(after.series[0], name) == getattr(before.series[0], name)
        for name in ("description", "resolution", "photometric", "compression"):
            assert getattr(after.pages[0], name) == getattr(before.pages[0], name)
        assert after.pages[0].tags.valueof(33550) == before.pages[0].tags.valueof(33550)
        assert np.diff(after.asarray().astype(float)).std() < 0.7 * np.diff(before.asarray().astype(float)).std()


def test_tiff_written_frame_by_frame_is_one_stack(picture):
    for shift in range(5):
        tifffile.imwrite("in.tif", picture + shift, append=True)
    result = through("in.tif", "out.tif")
    np.testing.assert_array_equal(tifffile.imread("out.tif", key=range(5)), result.document.values)
    tifffile.imwrite("in.tif", picture[:9], append=True)
    with pytest.raises(ValueError, match="--select"):
        io.read("in.tif")
    assert io.read("in.tif", select="6").values.shape == (9, 40)


@pytest.mark.parametrize("kind", ["float32", "uint16", "scaled"])
def test_fits_keeps_its_headers_and_its_other_hdus(picture, kind):
    image = fits.ImageHDU(picture.astype(float if kind == "scaled" else kind), fits.Header({"BUNIT": "Jy"}), "SCI")
    if kind == "scaled":
        image.scale("int16", bscale=0.01, bzero=100)
    mask = fits.ImageHDU(np.full(picture.shape, 40_000, np.uint16), name="DQ")
    fits.HDUList([fits.PrimaryHDU(header=fits.Header({"OBJECT": "M31"})), image, mask]).writeto(
        "in.fits", checksum=True
    )
    through("in.fits", "out.fits")
    assert fits.getheader("out.fits", 1)["BITPIX"] == fits.getheader("in.fits", 1)["BITPIX"]
    with fits.open("out.fits", checksum=True) as hdus:
        assert (hdus[0].header["OBJECT"], hdus["SCI"].header["BUNIT"]) == ("M31", "Jy")
        assert (hdus["DQ"].data == 40_000).all()
        np.testing.assert_allclose(
            hdus["SCI"].data, sw.denoise(picture, "fast"), atol=0.51 if kind == "uint16" else 0.02
        )


@pytest.mark.parametrize(
    ("suffix", "subtype"),
    [(".wav", "PCM_U8"), (".wav", "PCM_24"), (".wav", "PCM_32"), (".wav", "FLOAT"), (".flac", "PCM_24")],
)
def test_sound_keeps_its_depth_rate_and_tags(rng, suffix, subtype):
    with soundfile.SoundFile(f"in{suffix}", "w", 22_050, 2, subtype) as file:
        file.title = "dawn"
        file.write(np.r_[[[-1, 1]], rng.uniform(-1, 1, (300, 2))])
    through(f"in{suffix}", f"out{suffix}", noise=0)
    with soundfile.SoundFile(f"out{suffix}") as file:
        assert (file.subtype, file.samplerate, file.title) == (subtype, 22_050, "dawn")
        np.testing.assert_array_equal(file.read(), soundfile.read(f"in{suffix}")[0])


def test_sound_is_clipped_and_keeps_a_recorders_chunks():
    soundfile.write("in.wav", np.zeros(2), 8000)
    chunk = b"iXML" + (7).to_bytes(4, "little") + b"<TAKE/>\0"
    Path("in.wav").write_bytes(Path("in.wav").read_bytes() + chunk)
    io.write(replace(io.read("in.wav"), values=np.array([1.1, -1.1])), "out.wav")
    assert soundfile.read("out.wav", dtype="int16")[0].tolist() == [32767, -32768]
    assert Path("out.wav").read_bytes().endswith(chunk)


def test_an_array_becomes_sound(run, noisy):
    np.save("in.npy", samples := (9000 * noisy).astype(np.int16))
    run("denoise in.npy -o out.wav --rate 8000 --noise 0")
    np.testing.assert_array_equal(soundfile.read("out.wav", dtype="int16")[0], samples)


def test_npz_keeps_its_other_arrays(noisy):
    np.savez("in.npz", t=np.arange(400), y=noisy, gain=2)
    through("in.npz", "out.npz")
    with np.load("out.npz") as written:
        assert (written["t"].tolist(), written["gain"]) == (list(range(400)), 2)
        np.testing.assert_array_equal(written["y"], sw.denoise(noisy, "fast"))
    np.savez("two.npz", a=noisy.reshape(20, 20), b=-noisy.reshape(20, 20))
    with pytest.raises(ValueError, match=r"a, b. Choose one with --select"):
        io.read("two.npz")


@pytest.mark.parametrize("phase", [1, 1j])
def test_matlab_struct(noisy, phase):
    scipy.io.savemat("in.mat", {"scan": {"name": "leaf", "runs": np.array([noisy * phase, 3], object)}, "gain": 2.0})
    assert list(through("in.mat", "out.mat").fits) == ["scan.runs{1}"]
    written = scipy.io.loadmat("out.mat", simplify_cells=True)
    assert (written["scan"]["name"], written["gain"]) == ("leaf", 2)
    np.testing.assert_array_equal(written["scan"]["runs"][0], sw.denoise(noisy * phase, "fast"))


def test_workbook_keeps_all_but_the_signal(noisy):
    book = openpyxl.Workbook()
    book.active.append(["read me", "=SUM(log!C5:C9)"])
    sheet = book.create_sheet("log")
    for row in [["Site", "north"], [], [None, "when", "y", "note"], [None, None, "V"]]:
        sheet.append(row)
    for moment, y in zip(pd.date_range("2024-01-01", periods=400, freq="h"), noisy.round(6), strict=True):
        sheet.append([None, moment, y, "=1+1"])
        sheet.cell(sheet.max_row, 4).data_type = "s"
    book.save("in.xlsx")
    assert list(through("in.xlsx", "out.xlsx").fits) == ["y [V]"]
    written = openpyxl.load_workbook("out.xlsx")
    assert (written.worksheets[0]["A1"].value, written["log"]["B1"].value) == ("read me", "north")
    assert (written.worksheets[0]["B1"].value, written.worksheets[0]["B1"].data_type) == ("=SUM(log!C5:C9)", "f")
    assert (written["log"]["D5"].value, written["log"]["D5"].data_type) == ("=1+1", "s")
    assert [cell.value for cell in written["log"]["C"][4:]] == sw.denoise(noisy.round(6), "fast").tolist()


def test_text_stays_text_in_a_new_workbook(parse):
    io.write(parse("=SUM(A1)\ny,=name\n0.30000000000000004,=1+1\n2,#N/A\n"), "out.xlsx")
    data, notes = openpyxl.load_workbook("out.xlsx").worksheets
    assert {cell.data_type for cell in [*data["B"], notes["A1"]]} == {"s"}
    assert data["A2"].value == 0.1 + 0.2


def test_parquet_keeps_its_types_and_its_index(noisy):
    frame = pd.DataFrame(
        {"y": noisy.astype(np.float32), "site": pd.Categorical(["a"] * 400), "id": pd.array([2**60 + 1, None] * 200)},
        index=pd.date_range("2024-01-01", periods=400, tz="Europe/Paris", name="when"),
    )
    frame.attrs["unit"] = "V"
    frame.to_parquet("in.parquet")
    through("in.parquet", "out.parquet")
    written = pd.read_parquet("out.parquet")
    pd.testing.assert_frame_equal(written, frame.assign(y=sw.denoise(frame["y"].to_numpy(), "fast")), check_freq=False)
    assert written.attrs == {"unit": "V"}


def test_real_binary_exports(data):
    image, sound, spectra = (
        io.read(data / "exports" / name) for name in ("imagej_16bit.tif", "sounddevices_24bit.WAV", "witec_map.mat")
    )
    assert (image.values.shape, image.values.min(), image.values.max()) == ((512, 512), 352, 2352)
    assert (sound.values.shape, sound.rate) == ((48_044, 2), 48_000)
    assert (spectra.values.shape, spectra.values[0, 0], spectra.values[-1, -1]) == ((221, 1024), 665, 689)


@pytest.mark.parametrize("suffix", [".npz", ".mat"])
def test_vectors_of_one_length_are_a_table(noisy, suffix):
    variables = {"a": noisy[None], "b": -noisy[None], "where": np.arange(400)[None] ** 2, "gain": np.array([[2.0]])}
    scipy.io.savemat("in.mat", variables)
    np.savez("in.npz", **variables)
    result = through(f"in{suffix}", f"out{suffix}")
    written = dict(np.load("out.npz")) if suffix == ".npz" else scipy.io.loadmat("out.mat")
    np.testing.assert_array_equal(written["b"], [sw.denoise(-noisy, "fast", x=variables["where"][0])])
    for name in ("where", "gain"):
        np.testing.assert_array_equal(written[name], variables[name], strict=True)
    io.write(result.document, "out.csv")
    assert Path("out.csv").read_text().startswith("where,a,b\n")


@pytest.mark.parametrize("phase", [1, 1j])
def test_matlab_version_7_3(picture, phase):
    values = picture.astype(np.int16) if phase == 1 else picture * phase
    stored = values.T.copy() if phase == 1 else values.T.copy().view([("real", float), ("imag", float)])
    with h5py.File("in.mat", "w", userblock_size=512) as file:
        file.create_dataset("scan/image", data=stored).attrs["MATLAB_class"] = np.bytes_("int16")
        file.create_dataset("name", data=np.ones((5000, 1), np.uint16)).attrs["MATLAB_class"] = np.bytes_("char")
    with Path("in.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    np.testing.assert_array_equal(io.read("in.mat").values, values)
    result = through("in.mat", "out.mat")
    np.testing.assert_array_equal(io.read("out.mat").values, result.fits["scan.image"].estimate)
    with h5py.File("out.mat") as file:
        assert file["scan/image"].attrs["MATLAB_class"] in (b"double", b"single")
        assert file["name"].shape == (5000, 1)


def test_compressed_fits_floats_are_not_rounded_again(picture):
    fits.HDUList([fits.PrimaryHDU(), fits.CompImageHDU(picture.astype(np.float32) / 7)]).writeto("in.fits")
    result = through("in.fits", "out.fits")
    np.testing.assert_array_equal(fits.getdata("out.fits"), result.document.values)


def test_a_fits_spectrum_in_one_row(noisy):
    columns = {"WAVE": np.arange(400.0), "FLUX": noisy}
    hdu = fits.BinTableHDU.from_columns([fits.Column(name, "400D", array=[each]) for name, each in columns.items()])
    hdu.writeto("in.fits")
    through("in.fits", "out.fits")
    np.testing.assert_array_equal(fits.getdata("out.fits")["FLUX"], [sw.denoise(noisy, "fast")])


def test_a_fourth_ink_does_not_become_transparency():
    Image.new("CMYK", (8, 8)).save("in.tif")
    with pytest.raises(ValueError, match="transparency"):
        io.write(io.read("in.tif"), "out.png")


def test_complex_columns_stay_complex_in_an_array():
    io.write(io.Table(pd.DataFrame({"t": [0, 1], "z": [1j, 2j]})), "out.npy")
    assert np.load("out.npy").tolist() == [[0, 1j], [1, 2j]]
