import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace.replay.trace.trace_file import StoredResults, Trace, read_columns
from podrace.support.errors import InputError
from podrace.support.sheets import METRES, Column, read_sheet

COLUMNS = [Column("x", units=METRES), Column("y", units=METRES), Column("lap", required=False)]


def read(folder, text, **options):
    path = folder / "sheet.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_sheet(path, COLUMNS, **options)


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n-3,4.25\n",
        "x,y\r\n1.5,2\r\n-3,4.25",
        "x,y\r1.5,2\r-3,4.25\r",
        "\ufeffx;y\n1,5;2\n-3;4,25\n",
        "x;y\n1.5;2\n-3;4.25\n",
        "x\ty\n1,5\t2\n-3\t4,25\n",
        '"x","y"\n"1,5","2"\n"-3","4,25"\n',
        'x,y\n"1,5",2\n-3,"4,25"\n',
        "# X (m) , Y_m\n 1.5 , 2\n\N{MINUS SIGN}3, 4.25\n",
        "sep=;\nMy circuit, v1.2;;\n\nx;y;\n;;\n1,5;2;\n\n-3;4,25;\n;;\n",
        'note,y,x\n"a, b",2,1.5\n"two\nlines",4.25,-3\n',
        "x,y\n1.5,2,\n# a remark\n-3,4.25,\n",
        b"Caf\xe9\nx,y\n1.5,2\n-3,4.25\n",
        "1.5,2\n-3,4.25\n",
        "A title\n1,5;2\n-3;4,25\n",
        "# x y\n1.500e+00 2.000e+00\n-3.000e+00 4.250e+00\n",
        "# x,y\n1.5 2\n-3 4.25\n",
        "  X (m)   Y [metres]\n  1.5     2 \n# 2 more\n   -3  4.25\n",
        "1.5 2\n-3 4.25\n",
        "x,y\n[m],[m]\n1.5,2\n-3,4.25\n",
        "# The x y plane\nx,y\n1.5,2\n-3,4.25\n",
        "#,x,y\n#1,1.5,2\n# a remark\n#44,-3,4.25\n",
        'x,y,note\n1.5,2,a 6" kerb\n-3,4.25,"never closed\n',
    ],
)
def test_every_way_of_saving_gives_the_same_numbers(tmp_path, text):
    columns = read(tmp_path, text, header_optional=True).columns
    assert {name: list(column) for name, column in columns.items()} == {
        "x": [1.5, -3],
        "y": [2, 4.25],
    }


@pytest.mark.parametrize("blank", ["", "NA", "nan", "#N/A"])
@pytest.mark.parametrize("last", ["1", "TRUE"])
def test_blanks_in_an_optional_column_are_nan_and_rows_keep_their_lines(tmp_path, blank, last):
    sheet = read(tmp_path, f"x,y,lap\n1,2,{blank}\n\n3,4,{last}\n")
    np.testing.assert_equal(sheet.columns["lap"], [np.nan, 1])
    assert list(sheet.rows) == [2, 4]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("x,z\n1,2\n", "no column 'y'"),
        ("east,north\n1,2\n", "no column 'x' or 'y'"),
        ("x,y,X\n1,2,3\n", "more than one column 'x'"),
        ("x,y\n1,2\n\n3,NaN\n", "row 4, column 'y': 'NaN'"),
        ("x,y,lap\n1,2,inf\n", "row 2, column 'lap'"),
        ("x,y\n1,2\n#DIV/0!,2\n", "row 3, column 'x': '#DIV/0!'"),
        ("x,y\n1,\n", "row 2, column 'y': the cell is empty"),
        ("x,y\n1,5,2,5\n", "row 2 has 4 cells"),
        ("x;y\n1,5;2\n1.234;2\n", "row 3, column 'x': '1.234'"),
        ('x,y\n1.5,2\n"1,234",2\n', "row 3, column 'x': '1,234'"),
        ('x,y\n900,2\n"1,100",2\n', "row 3, column 'x': '1,100' may have a thousands separator"),
        ("x;y\n900;2\n1.100;2\n", "row 3, column 'x': '1.100' may have a thousands separator"),
        ("x,y\n900,2\n-1.100,2\n", "row 3, column 'x': '-1.100' may have a thousands"),
        ("x;y\n1.200;2\n1.100;2\n", "row 2, column 'x': '1.200' may have a thousands"),
        ("x;y\n1.100;2\n1;2,5\n", "row 2, column 'x': '1.100' may have a thousands"),
        ("x;y\n1,5;2\n1.5;2\n", "row 3, column 'x': '1.5' must have the decimal mark ','"),
        ('x,y,note\n1,2,a\n3,4,"b\n5,6,\n', "row 3: a quote mark"),
        ('x,y,note\n1,2,a\n3,4,"\n5,6,"\n7,8,\n', "row 3: a quote mark"),
        ('note,x,y\na,1,2\n",3,4\n",5,6\n', "row 3: a quote mark"),
        ('a,b,x,y,lap\n,,1,2,3\n",",3,4,5\n', "row 3 has 4 cells, not 5"),
        ("x,y\n1,2\n#3,4\n", "row 3, column 'x': '#3'"),
        ("x,y\nft,ft\n1,2\n", "row 2, column 'x': 'ft'"),
        ("nan 2\n3 4\n", "its header must name x, y"),
        ("#N/A,2\n3,4\n", "its header must name x, y"),
        ("x y lap\n1 2 3\n4 5\n", "row 3 has 2 cells, not 3"),
        ("x,y\n" + "1" * 200_000, "a line of 100,000 characters"),
        ("x,y\n1,2\n".encode("utf-16"), "UTF-8"),
        ("x,y\n" + "1,2\n" * 11, "more than 10 rows"),
    ],
    ids=lambda text: repr(text[:40]),
)
def test_refusals_name_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text, header_optional=True, most_rows=10)


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ('x,y\n"1,100.5",2\n"1,100,000",2\n', [1100.5, 1_100_000]),
        ("x;y\n1.100,5;2\n1 100;2\n1'100;2\n", [1100.5, 1100, 1100]),
        ("x;y\n1,100;2\n900;0,5\n", [1.1, 900]),
        ("x,y\n1.125,2\n900,2.5\n", [1.125, 900]),
        ("x,y\n1.125,6\n900.250,6\n", [1.125, 900.25]),
    ],
)
def test_a_mark_is_read_where_the_file_leaves_no_doubt(tmp_path, text, x):
    assert read(tmp_path, text).columns["x"].tolist() == x


@pytest.mark.parametrize("fault", ["1,oops,", '"1,100",2,', '1,2,"open'])
def test_an_error_far_down_names_its_row(tmp_path, fault):
    rows = "1,2,\n" * 9000
    with pytest.raises(InputError, match=r"row 9004\b"):
        read(tmp_path, f'x,y,note\n1,2,"two\nlines"\n{rows}{fault}\n{rows * 4}')


@pytest.mark.parametrize("end", ["3", "3,", "3,-", "3,1e"])
def test_an_unfinished_last_row_is_dropped_only_on_request(tmp_path, end):
    assert read(tmp_path, f"x,y\n1,2\n{end}", may_be_cut=True).rows.tolist() == [2]
    assert read(tmp_path, "x,y\n1,2\n3,4", may_be_cut=True).rows.tolist() == [2, 3]
    with pytest.raises(InputError, match="row 3"):
        read(tmp_path, f"x,y\n1,2\n{end}")


@given(
    st.lists(
        st.sampled_from(["", "a", '"', '"b', 'c"', '"d,e"', "#3", "# f"]), min_size=8, max_size=8
    )
)
def test_no_label_or_note_loses_a_row_silently(tmp_path_factory, notes):
    rows = [f"{notes[n]},{n},{-n},{notes[n + 4]}\n" for n in range(4)]
    try:
        sheet = read(tmp_path_factory.getbasetemp(), "".join(["label,x,y,note\n", *rows]))
    except InputError as error:
        assert "row " in str(error) and any('"' in note for note in notes)
    else:
        assert sheet.columns["x"].tolist() == (-sheet.columns["y"]).tolist() == [0, 1, 2, 3]


def test_a_trace_may_have_units_labels_and_a_full_clock(tmp_path):
    path = tmp_path / "trace.csv"
    rows = "#44,0,0,1,2,3,NA\n#44,32767.984375,0,4,5,6,1\n#44,32767.99,0,"
    path.write_text(f"Driver,Time (s),Car,X (m),Y (m),Z (m),Lap\n{rows}")
    trace = Trace(path, read_columns(path), StoredResults([]))
    assert trace.times.tolist() == [0, (1 << 31) - 1024]
    assert trace.positions.tolist() == [[1, 2, 3], [4, 5, 6]]


@given(
    rows=st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 2), min_size=1, max_size=8),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " ."]),
)
def test_numbers_come_back_exactly(tmp_path_factory, rows, marks):
    lines = [marks[0].join(repr(n).replace(".", marks[1]) for n in row) for row in rows]
    lines.append(f"0{marks[1]}5{marks[0]}0")  # which settles the decimal mark
    sheet = read(tmp_path_factory.getbasetemp(), "\n".join([f"x{marks[0]}y", *lines]))
    assert list(zip(sheet.columns["x"], sheet.columns["y"], strict=True)) == [*rows, (0.5, 0)]
