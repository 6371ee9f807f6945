"""A text file comes back byte for byte, but for the cells that were denoised."""

import csv
import re
from dataclasses import replace
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shrinkwave import io

ROWS = 40
Y = np.round(20 + np.sin(np.arange(ROWS) / 6) + np.random.default_rng(0).normal(0, 0.2, ROWS), 3)

HEADS = {
    "none": [],
    "comments": ["# made at 20 °C", "#"],
    "settings": ["Instrument: µ-scope", "Gain|5", ""],
    "banner": ["***End_of_Header***", ""],
}
LABELS = st.text(st.sampled_from('ab é,;"=\n'), min_size=1, max_size=6).map("s{}x".format)
OTHERS = {
    "label": LABELS,
    "serial": st.integers(0, 999).map("{:05}".format),
    "id": st.integers(10**17, 10**19).map(str),
    "flag": st.sampled_from(["0", "1"]),
    "ok": st.sampled_from(["TRUE", "FALSE"]),
    "made": st.just("2024-01-31"),
    "gain": st.just("2.50"),
}


@st.composite
def files(draw):
    """The text of a file, its encoding, and its separator and decimal mark."""
    separator, mark = draw(st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", " .", " ,"]))
    names = draw(st.lists(st.sampled_from(list(OTHERS)), unique=True, max_size=4))
    columns = {"time": [f"{row / 2:.2f}" for row in range(ROWS)], "y": [f"{y:.3f}" for y in Y]}
    for row in draw(st.sets(st.integers(8, ROWS - 2), max_size=3)):
        columns["y"][row] = draw(st.sampled_from(["NaN", "OVER", "-999.25", "" if separator != " " else "NA"]))
    columns |= {name: draw(st.lists(OTHERS[name], min_size=3, max_size=3)) * ROWS for name in names}
    order = ["time", *draw(st.permutations(["y", *names]))]
    ending = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))

    def line(cells):
        csv.writer(text := StringIO(), delimiter=separator, quoting=quoting, lineterminator="\n").writerow(cells)
        return text.getvalue()[:-1]

    rows = [line([columns[name][row].replace(".", mark) for name in order]) for row in range(ROWS)]
    for row in draw(st.sets(st.integers(8, ROWS - 1), max_size=2)):
        rows.insert(row, draw(st.sampled_from(["", "# paused", line(order)])))
    head = [text.replace("|", separator) for text in draw(st.sampled_from(list(HEADS.values())))]
    foot = draw(st.sampled_from([[], [""], ["", "End of data", ""]]))
    text = "\n".join([*head, line(order), *rows, *foot]).replace("\n", ending)
    encoding, bom = draw(
        st.sampled_from([("utf-8", 0), ("utf-8", 1), ("cp1252", 0), ("utf-16-le", 1), ("utf-16-be", 1)])
    )
    return "\ufeff" * bom + text, encoding, separator, mark


def rewritten(content, name="in.csv", **options):
    Path(name).write_bytes(content)
    result = io.denoise(io.read(name), "fast", **options)
    io.write(result.document, f"out_{name}", force=True)
    return Path(f"out_{name}").read_bytes(), result


def numbers_masked(text):
    return re.sub(r" *-?\d+(?:\.\d+)?(?:[eE][-+]\d+)?", "0", text)


@given(file=files(), name=st.sampled_from(["in.csv", "in.txt", "in.lvm"]))
def test_without_noise_every_byte_comes_back(file, name):
    content = file[0].encode(file[1])
    assert rewritten(content, name, noise=0)[0] == content


@given(file=files())
def test_only_the_denoised_cells_differ(file):
    text, encoding, separator, mark = file
    content, result = rewritten(text.encode(encoding))
    before, after = (
        [cell for row in csv.reader(StringIO(each, newline=""), delimiter=separator) for cell in row]
        for each in (text, content.decode(encoding))
    )
    changed = [(old, new) for old, new in zip(before, after, strict=True) if old != new]
    estimate = result.fits["y"].estimate
    assert [float(new.replace(mark, ".")) for _, new in changed] == estimate[~np.isnan(estimate)].tolist()
    restored = content.decode(encoding)
    for old, new in changed:
        restored = restored.replace(new, old, 1)
    assert restored == text


def lines(form):
    return "".join(form.format(n=n, t=n / 2, y=y) + "\n" for n, y in enumerate(Y))


INSTRUMENTS = {
    "in.las": "~Version\nVERS. 2.0 : v\n~Well\nNULL. -999.25 : n\n~A DEPT GR\n" + lines("{t:9.2f}{y:10.3f}"),
    "in.lvm": "LabVIEW Measurement\t\n***End_of_Header***\t\n\nX_Value\tVolts\tComment\n" + lines("{t}\t{y}"),
    "in.dat": '"TOA5","site"\n"TIMESTAMP","RECORD","Air"\n"TS","RN","Deg C"\n"","","Smp"\n'
    + lines('"2024-01-01 00:{n:02}:00",{n},{y}'),
    "in.dta": "CURVE\tTABLE\n\tPt\tT\tI\n\t#\ts\tA\n" + lines("\t{n}\t{t}\t{y:.4E}"),
    "in.msa": "#FORMAT : EMSA/MAS\n#SPECTRUM :\n" + lines("{t}, {y},") + "#ENDOFDATA :\n",
    "units.csv": "t,y\n" + lines("{t},{y} V"),
    "prices.csv": "t,y\n" + lines("{t},${y}"),
    "power cut.csv": "t,y\n" + lines("{t},{y}").replace("\n9.0", "\n\0\0\0" + "9.0"),
    "blank field.txt": "t z y\n" + lines("{t:6.1f}   1.5{y:8.3f}").replace("9.0   1.5", "9.0      "),
    "run together.txt": lines("{t:7.2f} -{y:6.3f}").replace("9.00 -", "9.00-"),
    "lone.csv": "y\n" + lines("{y}").replace(f"{Y[20]}", "", 1),
}


@pytest.mark.parametrize("name", INSTRUMENTS)
@pytest.mark.parametrize("piece", [1 << 22, 50])
def test_an_instruments_file_keeps_its_form(name, piece, monkeypatch):
    monkeypatch.setattr("shrinkwave.io.tables.parsing._PIECE", piece)
    monkeypatch.setattr("shrinkwave.io.tables.parsing._PIECE_PER_COLUMN", 1)
    content, result = rewritten(INSTRUMENTS[name].encode(), name)
    assert len(result.fits) == 1
    assert content.decode() != INSTRUMENTS[name]
    assert numbers_masked(content.decode()) == numbers_masked(INSTRUMENTS[name])
    pd.testing.assert_frame_equal(io.read(f"out_{name}").frame, result.document.frame, atol=1e-4)


@pytest.mark.parametrize("form", ["{t:9.2f}{y:10.3f}", "{t:9.2f}{y:14.4E}"])
def test_padded_columns_keep_their_width(form):
    content, _ = rewritten(lines(form).encode(), "in.txt")
    assert list(map(len, content.splitlines())) == list(map(len, lines(form).splitlines()))


def test_a_narrow_column_widens_sooner_than_round_the_result_away():
    content, result = rewritten(lines("{n:4}{y:4.0f}").encode(), "in.txt", noise=0.5)
    np.testing.assert_array_equal(np.loadtxt(StringIO(content.decode())), result.document.frame)


@pytest.mark.parametrize("separator", [",", " "])
def test_filling_reaches_cells_that_a_short_row_lacks(separator):
    text = ("t,a,b\n" + lines("{t},{y},{y}")).replace(f"9.0,{Y[18]},{Y[18]}", "9.0").replace(",", separator)
    _, result = rewritten(text.encode(), missing="fill")
    assert not result.document.frame.isna().any(axis=None)
    pd.testing.assert_frame_equal(io.read("out_in.csv").frame, result.document.frame)


def test_skipped_lines_and_unmarked_utf_16_stay(parse):
    text = "1,2,3\n4,5,6\nt,y\n" + lines("{t},{y}")
    table = parse(text, "utf-16-le", skip_rows=2)
    io.write(replace(table, frame=table.frame.assign(y=np.r_[0.5, Y[1:]])), "out.txt")
    assert Path("out.txt").read_bytes().decode("utf-16-le") == text.replace(f"0.0,{Y[0]}", "0.0,0.5", 1)


@pytest.mark.parametrize("start", ["", "{x} "])
@pytest.mark.parametrize("head", ["", "#NPOINTS : 598\n"])
def test_a_wrapped_spectrum_is_one_signal(rng, start, head):
    peak = 100 + 90 * np.sin(np.arange(598) / (90 if head else 4))
    counts = rng.poisson(peak)
    rows = [start.format(x=1000 + 2 * n) + " ".join(map(str, counts[n : n + 5])) for n in range(0, 598, 5)]
    content, result = rewritten((head + "\n".join(rows)).encode(), "in.msa")
    (fit,) = result.fits.values()
    np.testing.assert_array_equal(fit.data, counts)
    written = [line.split()[bool(start) :] for line in content.decode().splitlines()[bool(head) :]]
    assert [float(cell) for line in written for cell in line] == fit.estimate.tolist()
    if start:
        np.testing.assert_allclose(result.document.frame.iloc[:, 0], 1000 + 2 * np.arange(598))


def test_repeats_side_by_side_are_not_wrapped(rng, clean):
    np.savetxt("in.txt", rng.normal(clean, 0.01, (5, len(clean))).T)
    assert io.read("in.txt").frame.shape == (len(clean), 5)


@pytest.mark.parametrize("name", ["out.csv", "out.npz"])
def test_a_header_block_that_the_output_cannot_hold_is_named(parse, name):
    assert "'Gain: 5'" in io.write(parse("Gain: 5\nt,y\n" + lines("{t},{y}")), name)[0]


def test_too_many_lines_are_refused_before_they_are_decoded(monkeypatch):
    Path("in.csv").write_bytes(b"1,2\n" * 2_000_000)
    monkeypatch.delattr("shrinkwave.io.formats.delimited.UnicodeDammit")
    with pytest.raises(ValueError, match="limit is 3,000,000"):
        io.read("in.csv", max_values=3_000_000)
