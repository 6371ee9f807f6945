"""The formats of laboratories, each through its field's own library."""

import os
from pathlib import Path

import edfio
import h5py
import imagecodecs
import lasio
import netCDF4
import nibabel
import numpy as np
import pandas as pd
import pyabf
import pydicom
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageSequence

import shrinkwave as sw
from shrinkwave import io

HAAR = sw.Shrinkage("haar")
RNG = np.random.default_rng(0)
SIGNAL = RNG.normal(60 + 30 * np.sin(np.arange(256) / 19), 5)
PICTURE = RNG.normal(np.add.outer(np.arange(16), np.arange(24)) + 40, 5).round()
VOLUMES = RNG.normal(PICTURE[..., None, None], 5, (16, 24, 8, 6)).round()
few = settings(max_examples=12)


def denoised(values, **options):
    return sw.denoise(values, HAAR, noise=5, **options)


def there_and_back(name, **options):
    """Write same.EXT without noise, which must be the very file, and out.EXT with it."""
    document, suffix = io.read(name), Path(name).suffix
    io.write(io.denoise(document, HAAR, noise=0, **options).document, f"same{suffix}", force=True)
    assert Path(f"same{suffix}").read_bytes() == Path(name).read_bytes()
    result = io.denoise(document, HAAR, noise=5, **options)
    io.write(result.document, f"out{suffix}", force=True)
    return result


@given(
    st.sampled_from([nibabel.Nifti1Image, nibabel.Nifti2Image]),
    st.sampled_from(["u1", "i2", "f4"]),
    st.sampled_from("<>"),
    st.sampled_from([(1, 0), (0.5, -3)]),
)
@few
def test_nifti(kind, dtype, order, scaling):
    image = kind(VOLUMES.astype(dtype), np.diag([2, -3, 4, 1.0]), kind.header_class(endianness=order), dtype=dtype)
    image.header.set_slope_inter(*scaling)
    image.header["descrip"] = "run 7"
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("afni", b"<kept/>"))
    image.to_filename("in.nii")
    there_and_back("in.nii")
    before, after = nibabel.load("in.nii", mmap=False), nibabel.load("out.nii", mmap=False)
    assert after.header.binaryblock == before.header.binaryblock
    assert (after.dataobj.slope, after.dataobj.inter) == scaling
    assert [each.content[:22] for each in after.header.extensions] == [b"<kept/>", b"Denoised by shrinkwave"]
    np.testing.assert_allclose(
        after.get_fdata(), denoised(before.get_fdata(), axes=(0, 1, 2), channel_axis=3), atol=0.51
    )


@given(st.sampled_from(["<f8", ">f4", ">i2", "u1"]), st.sampled_from([None, "gzip"]), st.booleans())
@few
def test_hdf5(dtype, compression, holed):
    with h5py.File("in.h5", "w") as file:
        node = file.create_dataset(
            "scan/image",
            data=np.where(PICTURE == 50, 255, PICTURE) if holed else PICTURE,
            dtype=dtype,
            compression=compression,
            fillvalue=255,
        )
        node.attrs["unit"], file["alias"], file["words"], file["scan/mask"] = (
            "V",
            h5py.SoftLink("/scan/image"),
            ["é"],
            PICTURE * 2,
        )
        file.attrs["of"], file["elsewhere"] = node.ref, h5py.ExternalLink("absent.h5", "/")
    there_and_back("in.h5")
    with h5py.File("out.h5") as file:
        node = file[file.attrs["of"]]
        assert (node.dtype, node.compression, node.attrs["unit"], node) == (dtype, compression, "V", file["alias"])
        assert ("shrinkwave" in node.attrs["history"], file["words"][0].decode()) == (True, "é")
        expected = denoised(np.where((PICTURE == 50) & holed, np.nan, PICTURE).astype("f4" if "f4" in dtype else "f8"))
        np.testing.assert_allclose(node, np.nan_to_num(expected, nan=255), atol=0.51)
        np.testing.assert_array_equal(file["scan/mask"], PICTURE * 2)


def test_a_table_in_hdf5():
    rows = np.rec.fromarrays([np.arange(256), SIGNAL, ["ab"] * 256], [("t", "i4"), ("y", "f8"), ("word", "S2")])
    with h5py.File("in.h5", "w") as file:
        file["log"] = rows
    there_and_back("in.h5")
    rows["y"] = denoised(SIGNAL)
    with h5py.File("out.h5") as file:
        np.testing.assert_array_equal(file["log"], rows)


def test_hdf5_never_writes_into_another_file():
    PICTURE.tofile("other.raw")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("image", PICTURE.shape, float, external=[("other.raw", 0, PICTURE.nbytes)])
    with pytest.raises(ValueError, match="no array"):
        io.read("in.h5")


NETCDF_STORAGE = [
    ("f4", -9999, {}),
    ("f8", None, {"missing_value": 1e20}),
    ("i2", -1, {"scale_factor": 0.01, "add_offset": 50.0}),
    ("i2", None, {"valid_range": np.array([0, 200], "i2")}),
    ("i1", -1, {"_Unsigned": "true", "scale_factor": 0.4}),
]


@given(st.sampled_from(["NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA", "NETCDF4"]), st.sampled_from(NETCDF_STORAGE))
@settings(max_examples=15)
def test_netcdf(version, storage):
    dtype, fill, attributes = storage
    with netCDF4.Dataset("in.nc", "w", format=version) as file:
        file.history = "made"
        file.createDimension("y", None), file.createDimension("x", 24)
        for name in ("heat", "salt", "heat_error", "north"):
            node = file.createVariable(name, dtype, ("y", "x"), fill_value=fill)
            node.setncatts(attributes | {"coordinates": "north"})
            node[:16] = np.ma.masked_equal(PICTURE, 50)
    assert list(there_and_back("in.nc").fits) == ["heat", "salt"]
    with netCDF4.Dataset("in.nc") as before, netCDF4.Dataset("out.nc") as after:
        assert (after.data_model, after.history[:27]) == (version, "made\nDenoised by shrinkwave")
        for name, node in before.variables.items():
            assert repr(after[name]) == repr(node)
            values = node[:].astype("f4" if dtype == "f4" else "f8").filled(np.nan)
            expected = denoised(values) if name in ("heat", "salt") else values
            np.testing.assert_allclose(after[name][:].astype(float).filled(np.nan), expected, atol=0.51)


def test_a_time_series_in_netcdf_keeps_its_axis():
    with netCDF4.Dataset("in.nc", "w") as file:
        file.createDimension("time", 256)
        file.createVariable("level", "f8", "time")[:] = SIGNAL
        file.createVariable("time", "i8", "time")[:] = np.arange(256) + 2**60
    assert list(there_and_back("in.nc").fits) == ["level"]
    with netCDF4.Dataset("out.nc") as file:
        assert file["time"][-1] == 2**60 + 255
        np.testing.assert_allclose(file["level"][:], denoised(SIGNAL))


@given(st.sampled_from([".edf", ".bdf"]), st.booleans(), st.text("abc", min_size=1))
@few
def test_edf(suffix, inverted, remark):
    signal, recording, read = (
        (edfio.EdfSignal, edfio.Edf, edfio.read_edf)
        if suffix == ".edf"
        else (edfio.BdfSignal, edfio.Bdf, edfio.read_bdf)
    )
    leads = {
        "I": (SIGNAL, 64),
        "II": (SIGNAL[::-1], 64),
        "Resp": (SIGNAL[::4], 16),
        "Position": (np.arange(256.0) // 99, 64),
    }
    signals = [
        signal(*lead, label=name, physical_dimension="uV", physical_range=(0, 200), prefiltering="HP:1Hz")
        for name, lead in leads.items()
    ]
    recording(signals, annotations=[edfio.EdfAnnotation(1, None, remark)], patient=edfio.Patient(code="P7")).write(
        f"in{suffix}"
    )
    if inverted:
        content = Path(f"in{suffix}").read_bytes()
        start = 256 + 5 * 104
        Path(f"in{suffix}").write_bytes(
            content[:start] + content[start + 40 : start + 80] + content[start : start + 40] + content[start + 80 :]
        )
    result = there_and_back(f"in{suffix}")
    before, after = (read(Path(name + suffix).read_bytes()) for name in ("in", "out"))
    assert (list(result.fits), result.passed) == (["I and 1 more", "Resp"], {"Position": "codes"})
    assert (after.annotations, after.patient.code) == (before.annotations, "P7")
    assert ["shrinkwave" in each.prefiltering for each in after.signals] == [True, True, True, False]
    for old, new in zip(before.signals, after.signals, strict=True):
        assert (new.physical_range, new.digital_range) == (old.physical_range, old.digital_range)
        np.testing.assert_allclose(new.data, old.data if old.label == "Position" else denoised(old.data), atol=0.002)
    assert io.read_table(f"in{suffix}").frame.count().to_dict() == {
        "time_s": 256,
        "I": 256,
        "II": 256,
        "Resp": 64,
        "Position": 256,
    }
    assert list(io.denoise(io.read(f"in{suffix}"), HAAR, columns=["II,3"]).fits) == ["II", "Resp"]


def test_an_edf_with_a_pause_has_its_times():
    content = edfio.Edf([edfio.EdfSignal(SIGNAL, 64, label="I")], annotations=[]).to_bytes()
    Path("in.edf").write_bytes(content.replace(b"EDF+C", b"EDF+D").replace(b"+3\x14\x14", b"+9\x14\x14"))
    assert there_and_back("in.edf").x["I"][191:193].tolist() == [3 - 1 / 64, 9]


@given(st.booleans(), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "~Other\nrun 7\n"]))
@few
def test_las(wrapped, end, other):
    header = f"~Version\nVERS. 2.0 :\nWRAP. {'YES' if wrapped else 'NO'} :\n"
    header += f"~Well\nNULL. -1.0 : °\n~Curve\nDEPT.M :\nGR.API :\nFLAG. :\n{other}"
    values = np.where(np.arange(256) == 7, -1, SIGNAL.round(3))
    rows = "".join(f"{row / 10:8.2f}{chr(10) * wrapped}{y:10.3f} 01\n" for row, y in enumerate(values))
    Path("in.las").write_bytes(f"{header}~A\n# a remark\n{rows}".replace("\n", end).encode("cp1252"))
    assert list(there_and_back("in.las").fits) == ["GR [API]"]
    log, written = lasio.read("out.las"), Path("out.las").read_bytes()
    np.testing.assert_allclose(log["GR"], denoised(np.where(values < 0, np.nan, values)), atol=1e-3)
    assert ("shrinkwave" in log.other) == bool(other)
    assert written.startswith(header.replace("\n", end).encode("cp1252"))
    before, after = (
        [(len(line), line[-3:]) for line in each.partition(b"~A")[2].split(b"\n")]
        for each in (Path("in.las").read_bytes(), written)
    )
    assert after == before


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        (".bmp", "RGB"),
        (".bmp", "L"),
        (".gif", "L"),
        (".webp", "RGBA"),
        (".pgm", "I;16"),
        (".ppm", "RGB"),
        (".jp2", "I;16"),
        (".jp2", "RGB"),
        (".tga", "RGBA"),
        (".pcx", "L"),
        (".sgi", "RGB"),
        (".qoi", "RGB"),
    ],
)
def test_other_pictures(suffix, mode):
    image = Image.fromarray(np.dstack([PICTURE, PICTURE[::-1], PICTURE + 9, PICTURE]).astype("u1")).convert(
        mode.replace("I;16", "L")
    )
    (Image.fromarray(PICTURE.astype("u2") + 900) if mode == "I;16" else image).save(
        f"in{suffix}", lossless=True, exact=True
    )
    grid = there_and_back(f"in{suffix}").document
    assert Image.open(f"out{suffix}").mode == Image.open(f"in{suffix}").mode
    np.testing.assert_array_equal(io.read(f"out{suffix}").values, np.rint(grid.values))


@given(
    st.sampled_from(["L", "RGB", "RGBA"]),
    st.sampled_from([".webp", ".avif"]),
    st.integers(2, 8),
    st.text("aé<", min_size=1),
)
@few
def test_other_pictures_keep_their_tags(mode, suffix, orientation, words):
    (exif := Image.Exif()).update({0x112: orientation, 0x13B: "Ann"})
    picture = Image.fromarray(PICTURE.astype("u1")).convert(mode)
    picture.save(f"in{suffix}", lossless=True, quality=100, exif=exif.tobytes(), xmp=words.encode())
    grid = there_and_back(f"in{suffix}").document
    with Image.open(f"in{suffix}") as before, Image.open(f"out{suffix}") as after:
        assert (after.getexif(), after.info["xmp"], after.size) == (before.getexif(), words.encode(), before.size)
    np.testing.assert_allclose(io.read(f"out{suffix}").values, grid.values, atol=2)


@given(st.sampled_from(["double", "single", "int16", "uint8"]), st.sampled_from([None, "gzip"]), st.booleans())
@few
def test_matlab_in_hdf5(kind, compression, nested):
    place, values = "scan/" * nested + "image", PICTURE.astype(kind)
    with h5py.File("in.mat", "w", userblock_size=512) as file:
        file.create_dataset(place, data=values.T, compression=compression).attrs["MATLAB_class"] = np.bytes_(kind)
        file.create_dataset("name", data=np.arange(999, dtype="u2")).attrs["MATLAB_class"] = np.bytes_("char")
    with Path("in.mat").open("r+b") as file:
        file.write(header := b"MATLAB 7.3".ljust(124) + b"\0\2IM")
    there_and_back("in.mat")
    with h5py.File("out.mat") as file:
        np.testing.assert_allclose(file[place][...].T, denoised(values))
        assert (file[place].compression, file["name"][...].tolist()) == (compression, list(range(999)))
    assert Path("out.mat").read_bytes().startswith(header)


def test_a_coordinate_with_a_missing_value_gives_no_positions():
    with netCDF4.Dataset("in.nc", "w") as file:
        file.createDimension("depth", 256)
        file.createVariable("depth", "f8", "depth", fill_value=-1)[:] = np.r_[:255, -1]
        file.createVariable("y", "f8", "depth")[:] = SIGNAL
    np.testing.assert_array_equal(
        io.denoise(io.read("in.nc", select="y"), HAAR, noise=5).document.values, denoised(SIGNAL)
    )


def test_an_animation_is_a_film():
    film = np.moveaxis(VOLUMES[..., 0] + 15 * np.arange(8), 2, 0)
    first, *rest = (Image.fromarray(frame.astype("u1")) for frame in film)
    first.save("in.gif", save_all=True, append_images=rest, duration=[20, 40] * 4, loop=3)
    there_and_back("in.gif")
    frames = [
        (np.asarray(frame.convert("L")), frame.info["duration"])
        for frame in ImageSequence.Iterator(Image.open("out.gif"))
    ]
    assert ([duration for _, duration in frames], Image.open("out.gif").info["loop"]) == ([20, 40] * 4, 3)
    np.testing.assert_allclose([pixels for pixels, _ in frames], denoised(film), atol=0.5)


def test_deep_colours_are_not_cut_in_silence():
    Path("in.ppm").write_bytes(b"P6 2 2 65535\n" + bytes(24))
    with pytest.raises(ValueError, match="more than 8 bits"):
        io.read("in.ppm")


def save_dicom(path, pixels, **tags):
    file = pydicom.Dataset()
    file.file_meta = pydicom.dataset.FileMetaDataset()
    file.set_pixel_data(pixels.astype("i2"), "MONOCHROME2", 16)
    file.update(
        {
            "SOPClassUID": pydicom.uid.CTImageStorage,
            "SeriesInstanceUID": "1.2",
            "RescaleSlope": 2,
            "RescaleIntercept": -1000,
        }
        | tags
    )
    file.save_as(path, enforce_file_format=True)


@pytest.mark.parametrize("repeats", [1, 2])
def test_a_dicom_series_becomes_a_volume_in_its_place(run, repeats):
    Path("ct").mkdir()
    for count, (repeat, depth) in enumerate(np.ndindex(repeats, 8)):
        place = {
            "ImagePositionPatient": [10, 20, 3 * depth],
            "ImageOrientationPatient": [1, 0, 0, 0, 1, 0],
            "PixelSpacing": [0.5, 0.25],
        }
        save_dicom(f"ct/IM{count * 7 % 17}", VOLUMES[:, :, depth, repeat], InstanceNumber=count, **place)
    assert "the tags of the patient" in run("denoise ct --noise 0").out
    image = nibabel.load("ct_denoised.nii.gz")
    np.testing.assert_array_equal(image.get_fdata(), 2 * VOLUMES[..., :repeats].swapaxes(0, 1).squeeze() - 1000)
    np.testing.assert_array_equal(image.affine @ [1, 1, 1, 1], [-10.25, -20.5, 3, 1])
    save_dicom("ct/other", PICTURE, SeriesInstanceUID="1.3")
    assert "--select" in run("denoise ct -o out.npy", status=1).err


def test_a_dicom_file_has_its_padding_missing_and_is_not_written(run):
    save_dicom("in.dcm", np.where(PICTURE == 50, -2000, PICTURE))
    (file := pydicom.dcmread("in.dcm")).add_new("PixelPaddingValue", "SS", -2000)
    file.save_as("in.dcm")
    run("denoise in.dcm --noise 0")
    np.testing.assert_array_equal(
        tifffile.imread("in_denoised.tif"), np.where(PICTURE == 50, np.nan, 2 * PICTURE - 1000)
    )
    assert "read and not written" in run("denoise in.dcm -o out.dcm", status=1).err


@pytest.mark.parametrize("syntax", [pydicom.uid.JPEGLosslessSV1, pydicom.uid.JPEGLSLossless])
def test_dicom_in_lossless_jpeg(syntax):
    save_dicom("in.dcm", pixels := 9 * PICTURE - 500)
    file, stored = pydicom.dcmread("in.dcm"), pixels.astype("i2").view("u2")
    plain = syntax == pydicom.uid.JPEGLosslessSV1
    encoded = (
        imagecodecs.jpeg8_encode(stored, lossless=True, bitspersample=16)
        if plain
        else imagecodecs.jpegls_encode(stored)
    )
    file.PixelData, file.file_meta.TransferSyntaxUID = pydicom.encaps.encapsulate([encoded]), syntax
    file.save_as("in.dcm")
    np.testing.assert_array_equal(io.read("in.dcm").values, 2 * pixels - 1000)


def test_a_recordings_rate_reaches_the_denoiser():
    hum = 20 * np.sin(2 * np.pi * 50 * np.arange(4096) / 256)
    leads = [edfio.EdfSignal(RNG.normal(gain * hum), 256, label=str(gain)) for gain in (1, 2)]
    edfio.Edf(leads).write("in.edf")
    assert io.denoise(io.read("in.edf"), HAAR, hum=50).document.grids["2"].values.std() < 2


def test_an_abf_becomes_a_table_of_its_sweeps(run):
    pyabf.abfWriter.writeABF1(np.tile([SIGNAL, SIGNAL[::-1]], 8), "in.abf", 1000)
    run("denoise in.abf --method haar --noise 5")
    written, sweeps = pd.read_csv("in_denoised.csv"), pyabf.ABF("in.abf").data.reshape(2, -1)
    assert (written["time_s"][1], written.columns[2][-12:]) == (0.001, "[pA] sweep 2")
    np.testing.assert_allclose(written.iloc[:, 1:].T, denoised(sweeps, axes=1), atol=1e-3)


JCAMP = "##TITLE=a\n##JCAMP-DX=4.24\n##DATA TYPE=INFRARED SPECTRUM\n##XUNITS=1/CM\n##YUNITS=ABSORBANCE\n"
JCAMP += "##YFACTOR=0.5\n##FIRSTX=16\n##LASTX=11\n##NPOINTS=6\n{}\n##END=\n"


@pytest.mark.parametrize(
    "data",
    [
        "##XYDATA=(X++(Y..Y))\n16 2 2 2\n13 4 6 -2",
        "##XYDATA=(X++(Y..Y))\n16+2+2+2+4+6-2",
        "##XYDATA=(X++(Y..Y))\n16BUKT\n12Fq\n11b",
        "##XYPOINTS=(XY..XY)\n16,2; 15,2; 14,2\n13,4; 12,6; 11,-2",
    ],
)
def test_jcamp(run, data):
    Path("in.jdx").write_text(JCAMP.format(data))
    run("denoise in.jdx --noise 0")
    assert pd.read_csv("in_denoised.csv").to_dict("list") == {
        "1/CM": [16, 15, 14, 13, 12, 11],
        "ABSORBANCE": [1, 1, 1, 2, 3, -1],
    }


@pytest.mark.parametrize(("data", "message"), [("16 2 2", "declares 6 points"), ("16Bs9999999999", "the limit")])
def test_jcamp_that_belies_its_header_is_refused(data, message):
    Path("in.jdx").write_text(JCAMP.format(f"##XYDATA=(X++(Y..Y))\n{data}"))
    with pytest.raises(ValueError, match=message):
        io.read("in.jdx")


@pytest.mark.parametrize("share", [0.6, 0.97])
@pytest.mark.parametrize("suffix", [".dcm", ".abf", ".jdx", ".nc"])
def test_a_file_that_is_cut_short_is_refused_as_such(suffix, share):
    save_dicom("in.dcm", PICTURE)
    pyabf.abfWriter.writeABF1(np.tile([SIGNAL], 80), "in.abf", 1000)
    Path("in.jdx").write_text(JCAMP.format("##XYDATA=(X++(Y..Y))\n16 2 2 2\n13 4 6 -2"))
    with netCDF4.Dataset("in.nc", "w", format="NETCDF3_CLASSIC") as file:
        file.createVariable("y", "f8", file.createDimension("t", 256))[:] = SIGNAL
    os.truncate(path := Path(f"in{suffix}"), int(share * path.stat().st_size))
    with pytest.raises(ValueError, match="cut short"):
        io.read(path)


@pytest.mark.parametrize("header", [b"", b"a header, in plain text\n" * 300])
def test_an_unknown_binary_file_is_called_that(run, header):
    Path("in.spc").write_bytes(header + np.tile(SIGNAL, 9).tobytes())
    assert "binary file of an unknown format" in run("denoise in.spc", status=1).err


def test_a_stack_takes_frames_in_the_order_of_their_numbers(run):
    Path("film").mkdir()
    film = np.moveaxis(VOLUMES.reshape(16, 24, -1), 2, 0)[:12].astype("u1")
    for count, frame in enumerate(film):
        Image.fromarray(frame).save(f"film/shot{count}.png", dpi=(count + 50,) * 2)
    run("denoise film --stack -m haar --noise 5 -o film.tif")
    run("denoise film --stack -m haar --noise 5")
    np.testing.assert_allclose(tifffile.imread("film.tif"), denoised(film), atol=0.5)
    with Image.open("film_denoised/shot10.png") as frame:
        assert round(frame.info["dpi"][0]) == 60
        np.testing.assert_array_equal(frame, tifffile.imread("film.tif")[10])
    assert "--force" in run("denoise film --stack", status=1).err
    Image.new("L", (3, 3)).save("film/shot99.png")
    assert "shot99.png differs" in run("denoise film --stack -o other/", status=1).err
