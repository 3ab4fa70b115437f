import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace.support.errors import InputError
from podrace.support.sheets import Column, read_sheet

COLUMNS = [Column("x", ("x_m",)), Column("y", ("y_m",)), Column("lap", required=False)]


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
    ],
)
def test_every_way_of_saving_gives_the_same_numbers(tmp_path, text):
    columns = read(tmp_path, text, header_optional=True).columns
    assert {name: list(column) for name, column in columns.items()} == {
        "x": [1.5, -3],
        "y": [2, 4.25],
    }


@pytest.mark.parametrize("last", ["1", "TRUE"])
def test_blanks_in_an_optional_column_are_nan_and_rows_keep_their_lines(tmp_path, last):
    sheet = read(tmp_path, f"x,y,lap\n1,2,\n\n3,4,{last}\n")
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
        ("x,y\n1,2\n".encode("utf-16"), "UTF-8"),
        ("x,y\n" + "1,2\n" * 11, "more than 10 rows"),
    ],
)
def test_refusals_name_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text, header_optional=True, most_rows=10)


def test_an_error_far_down_names_its_row(tmp_path):
    with pytest.raises(InputError, match="row 9002,"):
        read(tmp_path, "x,y\n" + "1,2\n" * 9000 + "1,oops\n")


def test_an_unfinished_last_row_is_dropped_only_on_request(tmp_path):
    assert len(read(tmp_path, "x,y\n1,2\n3", may_be_cut=True).rows) == 1
    with pytest.raises(InputError, match="row 3"):
        read(tmp_path, "x,y\n1,2\n3")


@given(
    rows=st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 2), min_size=1, max_size=8),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,"]),
)
def test_numbers_come_back_exactly(tmp_path_factory, rows, marks):
    lines = [marks[0].join(repr(n).replace(".", marks[1]) for n in row) for row in rows]
    sheet = read(tmp_path_factory.getbasetemp(), "\n".join([f"x{marks[0]}y", *lines]))
    assert list(zip(sheet.columns["x"], sheet.columns["y"], strict=True)) == rows
