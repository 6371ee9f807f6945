"""Delimited text as people and instruments save it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shrinkwave import io

ROWS = [[0.5, 12.25], [1.5, -3.5], [2.5, 1234.5], [3.5, 7.0]]
BODY = "0.5,12.25\n1.5,-3.5\n2.5,1234.5\n3.5,7\n"
PLAIN = "t,y\n" + BODY


def continental(text, separator):
    return text.replace(",", separator).replace(".", ",")


SAME_TABLE = {
    "plain": PLAIN,
    "windows": PLAIN.replace("\n", "\r\n") + "\x1a",
    "old mac": PLAIN.replace("\n", "\r"),
    "mark": "\ufeff" + PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", " | "),
    "spaces": "  " + PLAIN.replace(",", "   ").replace("\n", "\n  "),
    "tabs and spaces": PLAIN.replace(",", " \t ", 2).replace(",", " "),
    "comma and tab": PLAIN.replace(",", ",\t"),
    "decimal commas": continental(PLAIN, ";"),
    "decimal commas and tabs": continental(PLAIN, "\t"),
    "decimal commas and spaces": continental(PLAIN, " "),
    "quoted decimal commas": '"'
    + continental(PLAIN.strip(), '","'.replace(",", "@")).replace("@", ",").replace("\n", '"\n"')
    + '"',
    "thousands commas": PLAIN.replace("1234.5", '"1,234.5"'),
    "thousands points": continental(PLAIN, ";").replace("1234", "1.234"),
    "thousands spaces": continental(PLAIN, ";").replace("1234", "1\u202f234"),
    "fortran": PLAIN.replace("1234.5", "1.2345D+03"),
    "ledger minus": PLAIN.replace("-3.5", "(3.5)"),
    "power cut": PLAIN.replace("2.5,", "\0\0" + "2.5,"),
    "typeset minus": PLAIN.replace("-", "−"),
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "blank lines": PLAIN.replace("\n", "\n\n  \n,\n"),
    "title": "Run 7, second try\n\n" + PLAIN,
    "settings": "".join(f"Gain{n},{n}\n" for n in range(60)) + PLAIN,
    "numeric settings": "4,2\n10,0.5\n" + PLAIN,
    "sep line": "sep=,\n" + PLAIN,
    "commented header": "# made today\n# t y\n" + BODY.replace(",", " "),
    "labelled header": "# Columns: t y\n#\n" + BODY.replace(",", " "),
    "marked header": "~A t y\n" + BODY.replace(",", " "),
    "comment inside": PLAIN.replace("2.5,", "# paused, for 1, 2, 3\n2.5,"),
    "header again": PLAIN.replace("2.5,", "t,y\n2.5,"),
    "totals": PLAIN + "Total,1250.25\n\nEnd of data\n",
    "fence": f"```csv\n{PLAIN}```\n",
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_every_spelling_gives_the_same_table(parse, text):
    frame = parse(text).frame
    assert list(frame) == ["t", "y"]
    assert frame.to_numpy().tolist() == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(parse, encoding):
    assert list(parse("t,Größe °C\n" + BODY, encoding).frame) == ["t", "Größe °C"]


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("", ["column_1", "column_2"]),
        ("Gain,5\nPoints,4\n\n", ["column_1", "column_2"]),
        ("4\n", ["column_1", "column_2"]),
        (",y\n", ["column_1", "y"]),
        ("y,y\n", ["y", "y_2"]),
        ("0,1\n", ["0", "1"]),
        ("time,flux\ns,counts\n", ["time [s]", "flux [counts]"]),
        ("time,flux\n(d),-\n", ["time (d)", "flux"]),
        ("Operator,Smith\ntime,flux\n", ["time", "flux"]),
        ("nm,25\n", ["nm", "25"]),
        ('"time\nof day",flux\n', ["time of day", "flux"]),
    ],
)
def test_names(parse, head, names):
    frame = parse(head + BODY).frame
    assert list(frame) == names
    assert frame.to_numpy().tolist() == ROWS


def test_units_beside_names_between_spaces(parse):
    assert list(parse("time (s)  flux [Jy]\n" + BODY.replace(",", " ")).frame) == ["time (s)", "flux [Jy]"]


def test_names_with_spaces_over_aligned_columns(parse):
    assert list(parse("wall time   air temp\n" + BODY.replace(",", "   ")).frame) == ["wall time", "air temp"]


@pytest.mark.parametrize(
    "text", ["t  a    b\n1  2.5  3.5\n2       4.5\n3  1.5  5.5\n", "t a b\n1 2.5 3.5\n2  4.5\n3 1.5 5.5\n"]
)
def test_a_blank_between_spaces_does_not_shift_the_row(parse, text):
    np.testing.assert_array_equal(parse(text).frame, [[1, 2.5, 3.5], [2, np.nan, 4.5], [3, 1.5, 5.5]])


def test_settings_beside_the_data(parse):
    table = parse("Gain,2.5,,0,1.5,\nSource,CH1,,1,2.5,\n" + "".join(f",,,{n},0.5,\n" for n in range(2, 9)))
    assert table.frame.shape == (9, 2)
    assert table.frame.iloc[0].tolist() == [0, 1.5]
    assert table.preamble == ("Gain 2.5", "Source CH1")


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("volt\n12,5\n11,25\n13,5\n", {}, [[12.5], [11.25], [13.5]]),
        ("a,b\n12,5\n11,25\n13,5\n", {}, [[12, 5], [11, 25], [13, 5]]),
        ("1,50\n2,25\n3,75\n", {}, [[1, 50], [2, 25], [3, 75]]),
        ("12,05\n11,25\n13,5\n", {}, [[12.05], [11.25], [13.5]]),
        ("12,5\n11,25\n13,5\n", {"decimal": ","}, [[12.5], [11.25], [13.5]]),
        ("12,5\n11,25\n13,5\n", {"separator": ","}, [[12, 5], [11, 25], [13, 5]]),
        ("1,234,567\n2,345,678\n", {}, [[1, 234, 567], [2, 345, 678]]),
        ("100 200\n101 203\n", {}, [[100, 200], [101, 203]]),
        ("1\t1,234\n2\t2,345\n", {"decimal": "."}, [[1, 1234], [2, 2345]]),
        ("v\n1.5\n\n2.5\n\n", {}, [[1.5], [np.nan], [2.5]]),
        ("v\n\n1.5\n\n2.5\n\n3.5\n", {}, [[1.5], [2.5], [3.5]]),
        ('v\n""\n1.5\n2.5\n""\n', {}, [[np.nan], [1.5], [2.5], [np.nan]]),
        ("v\nNaN\n1.5\n2.5\nNaN\n", {}, [[np.nan], [1.5], [2.5], [np.nan]]),
        (
            "t,y\n1,\n2,n/a\n3,#DIV/0!\n4,5\n5,-1\n",
            {"na": ["-1"]},
            [[1, np.nan], [2, np.nan], [3, np.nan], [4, 5], [5, np.nan]],
        ),
        ("t,y\n1,2.5 V\n2,3.5 V\n", {}, [[1, 2.5], [2, 3.5]]),
        ("a,b\n,\n3,1\n,\n1,5\n2,2\n", {}, [[np.nan] * 2, [3, 1], [np.nan] * 2, [1, 5], [2, 2]]),
        ("10,20\n1.5,2\n2.5,3\n", {"header": True}, [[1.5, 2], [2.5, 3]]),
        ("0,1\n1.5,2\n2.5,3\n", {"header": False}, [[0, 1], [1.5, 2], [2.5, 3]]),
    ],
)
def test_numbers(parse, text, options, rows):
    np.testing.assert_array_equal(parse(text, **options).frame.astype(float), rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("12,5\n11,25\n13,5\n", "--separator , for the first, or --decimal ,"),
        ("1\t1,234\n2\t2,345\n", "'1,234' may mark decimals or thousands"),
        ("t,y\n" + BODY * 2 + "u,v\n" + BODY, "second table starts at 'u v'"),
        ("t,y\n" + BODY * 3 + "4.5,2,5\n" + BODY, "row 13 has more cells"),
        ("t,y\n", "no rows of numbers"),
        ("", "empty"),
        ("\0\1\2\3\xff\0" * 51, "not text"),
    ],
)
def test_what_cannot_be_told_is_refused_with_the_way_out(parse, text, message):
    with pytest.raises(ValueError, match=message):
        parse(text)


def test_skip_rows_reaches_a_second_table(parse):
    assert list(parse("t,y\n" + BODY * 2 + "u,v\n" + BODY, skip_rows=9).frame) == ["u", "v"]


def test_text_comes_back_as_it_was_typed(parse):
    text = (
        "serial,when,stamp,y,note\n"
        "007,31/01/2024 10:00,1700000000123456789,1.5,NA\n"
        '008,01/02/2024 10:00,,OVER,"two\nlines, quoted"\n'
        "009,02/02/2024 10:00,1700000000123456791,2.5,=1+1\n"
        "010,03/02/2024 10:00,1700000000123456792,3.5,TRUE\n"
    )
    table = parse(text)
    assert "'OVER' in data row 2" in table.notes[0]
    io.write(table, "out.csv")
    assert Path("out.csv").read_text() == text


def test_a_table_with_another_column_keeps_the_dialect_and_the_preamble(parse):
    table = parse("Gain: 5\n" + continental(PLAIN, ";"))
    table.frame["n"] = 1
    io.write(table, "out.txt")
    assert Path("out.txt").read_text().startswith("# Gain: 5\nt;y;n\n0,5;12,25;1\n")


@pytest.mark.parametrize(
    "text", ["+A1*2", "-A1", "\t=1+1", " =1+1", "@SUM(A1)", "-2+3", "+1-cmd|' /C calc'!A0", "-1*A1"]
)
def test_no_kind_of_formula_is_written(text):
    io.write(io.Table(pd.DataFrame({"note": pd.Categorical([text, "-", "-5.5"]), "y": 1.5})), "out.csv")
    assert pd.read_csv("out.csv")["note"].tolist() == ["'" + text, "-", "-5.5"]


def test_text_from_a_typed_format_is_no_formula_in_a_csv():
    io.write(io.Table(pd.DataFrame({"=y": [-1.5, 2], "note": ["=1+1", "-80 freezer"]})), "out.csv")
    assert Path("out.csv").read_text() == "'=y,note\n-1.5,'=1+1\n2.0,-80 freezer\n"


def test_a_stray_word_deep_in_a_long_file(parse):
    lines = [f"{n},{n % 7}.5" for n in range(300_000)]
    lines[299_001] = "299001,ERR"
    y = parse("t,y\n" + "\n".join(lines)).frame["y"]
    assert y.isna().to_numpy().nonzero()[0].tolist() == [299_001]
    assert y.iloc[-1] == 299_999 % 7 + 0.5


def test_pieces_join_up(parse, monkeypatch):
    monkeypatch.setattr("shrinkwave.io.tables.parsing._PIECE", 1)
    monkeypatch.setattr("shrinkwave.io.tables.parsing._PIECE_PER_COLUMN", 7)
    frame = pd.DataFrame({"t": range(30), "y": 0.5, "note": ["two\nlines", "a, b", "plain"] * 10})
    text = frame.to_csv(index=False).replace("plain\n", "plain\n\n# one, two, three, four\n")
    pd.testing.assert_frame_equal(parse(text).frame, frame)


@given(
    values=st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 3), min_size=2, max_size=12),
    dialect=st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), (" ", "."), (" ", ",")]),
    header=st.booleans(),
)
def test_any_doubles_come_back_exactly(parse, values, dialect, header):
    frame = pd.DataFrame([(0.25, 0.5, 0.75), *values], columns=["p", "q", "r"])
    io.write(parse(frame.to_csv(sep=dialect[0], decimal=dialect[1], header=header, index=False)), "out.csv", force=True)
    np.testing.assert_array_equal(np.loadtxt("out.csv", delimiter=",", skiprows=1), frame)


@pytest.mark.parametrize(
    ("name", "shape", "first", "last"),
    [
        ("tektronix_F0000CH1.CSV", (2500, 2), [0, 1.84], [9.996, 2.28]),
        ("rigol_NewFile1.csv", (1200, 2), [0.32, 12.8], [0.04, -13.6]),
        ("xps_specs.xy", (401, 3), [139.87, 661.88211], [119.87, 569.33599]),
        ("avantes_decimal_comma.ttt", (1453, 5), [299.87, 3.405], [700, 21.385]),
        ("hobo_logger.csv", (51, 9), [1, "21.04.08 23:00:00", 18.771, 43.792], [51]),
        ("gas_logger_space_comma.txt", (19, 5), [41110.0001736, 0.29, -0.75, 390.05], [41110.0032986, 0.21]),
        ("well_survey.xlsx", (19, 3), [19.55, 0, 0], [936, 5, 0]),
    ],
)
def test_real_exports(data, name, shape, first, last):
    frame = io.read(data / "exports" / name).frame
    assert frame.shape == shape
    assert frame.iloc[0, : len(first)].tolist() == first
    assert frame.iloc[-1, : len(last)].tolist() == last
