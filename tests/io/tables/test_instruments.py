"""Text with the habits of particular kinds of instruments and programs."""

from pathlib import Path

import numpy as np
import pytest

from shrinkwave import io

Y = [round(20 + np.sin(row * 2.4), 2) for row in range(30)]


def lines(form):
    return "".join(form.format(n=n, y=y) + "\n" for n, y in enumerate(Y))


@pytest.mark.parametrize("word", ["OVER", "ERR", "<0.05", "-1.#IND", "about 20.5", "20.5*"])
@pytest.mark.parametrize(("head", "rest"), [("", ""), ("y\n", ""), ("", ",1.5"), ("y,z\n", ",1.5")])
def test_a_stand_in_at_either_end_is_a_missing_sample(parse, word, head, rest):
    table = parse(f"{head}{word}{rest}\n{lines('{y}' + rest)}{word}{rest}\n")
    assert table.frame.columns[0] == ("y" if head else "column_1")
    np.testing.assert_array_equal(table.frame.iloc[:, 0], [np.nan, *Y, np.nan])
    assert table.as_typed().iloc[[0, -1], 0].tolist() == [word, word]


@pytest.mark.parametrize("head", ["", "t,y\n"])
def test_any_word_may_spoil_the_first_row(parse, head):
    assert parse(head + "oops,20.5\n" + lines("{n},{y}")).frame.iloc[:, 1].tolist() == [20.5, *Y]


def test_rows_above_an_early_word_are_not_taken_for_settings(parse):
    assert parse("y\n20.5\noops\n" + lines("{y}")).frame["y"].dropna().tolist() == [20.5, *Y]
    assert parse(lines("{y}\n{y}\noops")).frame["column_1"].count() == 60
    with pytest.raises(ValueError, match="second table"):
        parse("t,y\n0,20.5\n1,19.5\nu,v\n" + lines("{n},{y}"))


def test_a_header_that_may_be_data_is_pointed_out(parse):
    text = "oops,1.5\n" + lines("{y},{y}")
    assert "--no-header" in parse(text).notes[0]
    assert len(parse(text, header=False).frame) == 31


@pytest.mark.parametrize(
    ("head", "form", "names"),
    [
        ("  t     y\n----- -----\n", "{n} {y}", ["t", "y"]),
        ("t,y\n=======\n", "{n},{y}", ["t", "y"]),
        ("t,y\nMin,19\nMax,21\n", "{n},{y}", ["t", "y"]),
        ("t\ty\n5s\t14n\n", "{n}\t{y}", ["t", "y"]),
        ("# t,y\n", "{n} {y}", ["t", "y"]),
        ("t\ty\n", "{n}.5,{y}", ["t", "y"]),
        ("#Wave\t\t#Intensity\n", "{n}\t{y}", ["Wave", "Intensity"]),
        ("Raman shift Intensity\n", "{n} {y}", ["Raman shift", "Intensity"]),
        ("TIME,ERROR\n", "{n},{y}", ["TIME", "ERROR"]),
        ('@ s0 legend "a"\n', "{n} {y}", ["column_1", "column_2"]),
        ("<<DATA>>\n", "{y}", ["column_1"]),
        ("t,y\n", "{n} s,{y}°C", ["t [s]", "y [°C]"]),
        ("plot,y\n", "p{n},{y}%", ["plot", "y [%]"]),
        ("Gain,5\nplot,y\n", "p{n},{y}", ["plot", "y"]),
        ("30\nheight\n", "{y}", ["height"]),
        ("id,site,y\n", "#{n},north,{y}", ["id", "site", "y"]),
        ("t,y\n", "{n},${y}", ["t", "y [$]"]),
        ("t;y\n", "{n};{y} €", ["t", "y [€]"]),
    ],
)
def test_names(parse, head, form, names):
    frame = parse(head + lines(form)).frame
    assert list(frame) == names
    assert frame.iloc[:, -1].tolist() == Y


def test_statistics_below_labels_are_no_data_but_a_label_is(parse):
    assert parse("who,y\n" + lines("s{n},{y}") + "Mean,20\nSD,0.7\n").frame["y"].tolist() == Y
    assert parse("who,y\n" + lines("s{n},{y}") + "Max,20\n").frame["y"].tolist() == [*Y, 20]


def test_short_sections_around_the_data_are_settings(parse):
    table = parse("$TIME:\n300\n$DATA:\n" + lines("{y}") + "$ROI:\n0\n$FIT:\n0.5\n")
    assert table.frame["column_1"].tolist() == Y
    assert "$ROI:" in table.preamble


def test_a_remark_between_rows_is_no_second_table(parse):
    table = parse("t,y,z\n" + lines("{n},{y},1.5") + "Paused,battery low\n" + lines("{n},{y},1.5"))
    assert table.frame["y"].tolist() == Y + Y
    assert table.preamble == ("Paused battery low",)


def test_numbers_that_fill_their_fields_are_parted(parse):
    rows = [(n + 0.5, y if n % 7 else -10 * y, y) for n, y in enumerate(Y)]
    frame = parse("".join("{:7.2f}{:7.2f}{:7.2f}\n".format(*row) for row in rows)).frame
    np.testing.assert_allclose(frame, rows)


@pytest.mark.parametrize(("separator", "mark"), [(";", "."), ("\t", ","), (",", ",")])
def test_thousands_show_among_hundreds(parse, separator, mark):
    counts = [987, 1012, 995, 1100, 970, 1003]
    text = "".join(f'{n}{separator}"{count:_}"\n'.replace("_", mark) for n, count in enumerate(counts))
    assert parse(text).frame["column_2"].tolist() == counts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("t,y\n" + lines("{n},5,20,{n}"), "twice as many cells"),
        ("t,note\n" + lines("{n},ok").replace("7,ok", '7,"big', 2), "data row 8 is not closed"),
        ("t,y\n" + lines("{n},{y} V").replace(" V", " mV", 9), "not plain numbers in one unit"),
    ],
)
def test_what_would_be_misread_is_refused(parse, text, message):
    with pytest.raises(ValueError, match=message):
        io.denoise(parse(text), "fast")


@pytest.mark.parametrize("form", ["Sun Jan 28 22:{:02}:00 2024", "2024-01-28 22:{:02}:00 CET", "22:{:02}:00:250"])
def test_a_gap_shows_in_any_spelling_of_time(parse, form):
    text = "".join(f"{form.format(n + 25 * (n >= 15))},{y}\n" for n, y in enumerate(Y))
    (moments,) = io.denoise(parse(text), "fast").x.values()
    assert (np.diff(moments) / np.diff(moments)[0]).tolist() == [1] * 14 + [26] + [1] * 14


def test_a_date_that_never_changes_is_no_axis(parse):
    assert io.denoise(parse("made,t,y\n" + lines("2024-01-01,{n}.5,{y}")), "fast").x_label == "t"


def test_the_spectra_of_a_map_are_denoised_apart(parse):
    text = "X,Wave,I\n" + "".join(lines(f"{x},{{n}}.5,{{y}}") for x in (0.5, 1.7, 2.9))
    assert list(io.denoise(parse(text), "fast").fits) == ["I (X 0.5)", "I (X 1.7)", "I (X 2.9)"]


def test_dx_is_an_error_bar_only_beside_x(parse):
    assert list(io.denoise(parse("t,dx,y,dy\n" + lines("{n},{y},{y},{y}")), "fast").fits) == ["dx", "y"]


@pytest.mark.parametrize("name", ["X{}", "{} nm"])
def test_wavelengths_as_names_put_a_signal_in_each_row(parse, name):
    head = ",".join(["id", *(name.format(900 + 2 * n) for n in range(30))])
    table = parse(head + "".join(f"\ns{n}," + ",".join(map(str, np.roll(Y, n))) for n in range(9)))
    assert "Each row is denoised as one signal." in io.denoise(table, "fast").notes


@pytest.mark.parametrize(("encoding", "name"), [("shift-jis", "温度"), ("cp1251", "Температура")])
def test_another_encoding_can_be_named(run, encoding, name):
    Path("in.csv").write_text(f"t,{name}\n" + lines("{n},{y}"), encoding)
    run(f"denoise in.csv -o out.tsv --noise 0 --encoding {encoding}")
    assert Path("out.tsv").read_text("utf-8").startswith(f"t\t{name}\n")
    assert "'klingon' is unknown" in run("denoise in.csv --encoding klingon", status=1).err


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_no_mark(parse, encoding):
    assert parse("t,°C\n" + lines("{n},{y}"), encoding).frame["°C"].tolist() == Y


def test_a_tab_may_be_spelled_as_an_escape(parse):
    assert parse(lines("{n}\t{y}"), separator=r"\t").frame["column_2"].tolist() == Y


def test_markers_and_headers_between_curves_are_no_rows(parse):
    curves = [f"CURVE{curve}\tTABLE\n\tPt\tI\n\t#\tA\n" + lines("\t{n}\t{y}") for curve in (1, 2, 3)]
    assert parse("".join(curves)).frame["I [A]"].tolist() == 3 * Y


def test_a_word_for_missing_may_fill_most_rows(parse):
    text = "t y\n" + "".join(f"{3 * n} {y}\n{3 * n + 1} MM\n{3 * n + 2} MM\n" for n, y in enumerate(Y))
    column = parse(text).frame["y"]
    assert (column.dropna().tolist(), len(column)) == (Y, 90)


def test_a_declared_missing_word_is_missing_among_labels_too(parse):
    table = parse("sex,y\n" + lines("male,{y}") + "NA,20.5\n" + lines("female,{y}"), na=["NA"])
    assert table.frame["sex"].isna().sum() == 1
    assert table.as_typed()["sex"][30] == "NA"


@pytest.mark.parametrize("title", ["", "Detector A\n"])
@pytest.mark.parametrize("corner", ["{n}", "s{n}"])
def test_a_blank_corner_makes_numbers_names(parse, title, corner):
    frame = parse(title + ",254.0,280.0\n" + lines(corner + ",{y},{y}")).frame
    assert (list(frame), frame["254.0"].tolist()) == (["column_1", "254.0", "280.0"], Y)


PEAKS = "Peak\tTime\tArea\n" + "".join(f"{n}\t0.{n}\t{n}00\n" for n in range(1, 10))
TRACE = "Time\tSignal\n" + 3 * lines("{n}.5\t{y}")


@pytest.mark.parametrize(
    "text", [PEAKS + TRACE, TRACE + "\n" + PEAKS, f"[Peaks]\n{PEAKS}\n[Trace]\nPoints\t90\n{TRACE}\n[Other]\n{PEAKS}"]
)
def test_a_table_of_peaks_beside_the_trace_is_passed_over(parse, text):
    table = parse(text)
    assert (list(table.frame), table.frame["Signal"].tolist()) == (["Time", "Signal"], 3 * Y)
    assert "Not part of the table" in table.notes[0]


def test_of_two_like_tables_the_message_gives_the_lines_to_skip(parse):
    text = "title\n\nt,y\n" + lines("{n},{y}") + "\nu,v\n" + lines("{n},{y}")
    with pytest.raises(ValueError, match="--skip-rows 34 "):
        parse(text)
    assert list(parse(text, skip_rows=34).frame) == ["u", "v"]


@pytest.mark.parametrize("comment", ["# step 5 of 7, 1.5", "% 1, 2", "Setting number five: on"])
def test_any_number_of_lines_may_stand_above_the_data(parse, comment):
    assert parse(f"{comment}\n" * 20_000 + "t,y\n" + lines("{n},{y}")).frame["y"].tolist() == Y


@pytest.mark.parametrize("separator", [" ", ","])
def test_lines_may_be_very_long(rng, separator):
    np.savetxt("in.txt", matrix := rng.normal(size=(3, 6000)), delimiter=separator)
    np.testing.assert_array_equal(io.read("in.txt").frame, matrix)
