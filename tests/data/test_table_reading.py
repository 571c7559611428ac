"""Files as people save them give the clean file's table, or a message that names the cause."""

import gzip
import re

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mwu_arena import InputError
from mwu_arena.data import Table

FORECASTS = """date,anna,bo,cy,truth
2024-01-02,1200.5,1190.25,1210,1201.5
2024-01-03,1100.5,,1110,1101.75
2024-01-14,980.5,990.25,-910,951.5
"""
VALUES = [[1200.5, 1190.25, 1210], [1100.5, np.nan, 1110], [980.5, 990.25, -910]]
TRUTHS = [1201.5, 1101.75, 951.5]
SYMBOLS = "id,anna,bo,cy,truth\n7,yes,no,yes,yes\n3,no,,yes,no\n9,yes,no,no,no\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="table.csv", **options):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return Table.of(path, **options).data

    return read


def each_cell(change):
    return lambda text: re.sub(r"[^,\n]+", lambda cell: change(cell[0]), text)


def with_commas(text):
    return text.replace(",", ";").replace(".", ",")


def with_index(name):
    def change(text):
        lines = text.splitlines()
        return "".join(f"{i - 1 if i else name},{line}\n" for i, line in enumerate(lines))

    return change


LAYOUTS = {
    "clean": str,
    "semicolons": lambda text: text.replace(",", ";"),
    "decimal commas": with_commas,
    "tabs": lambda text: text.replace(",", "\t"),
    "tabs and decimal commas": lambda text: text.replace(",", "\t").replace(".", ","),
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "mixed line ends": lambda text: text.replace("\n", "\r\n", 2),
    "quotes": each_cell('"{}"'.format),
    "spaces": each_cell("  {} ".format),
    "capitals": str.upper,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,,,\n  \n"),
    "title": lambda text: "Results, 2024, first, second, third, last\n\n" + text,
    "quote in a title": lambda text: 'The 5" screen\n"Draft" two\n' + text,
    "padded title": lambda text: "Results,,,,\n,,,,\n" + text,
    "title and decimal commas": lambda text: "Results, final\n" + with_commas(text),
    "unnamed index": with_index(""),
    "pandas' unnamed index": with_index("Unnamed: 0"),
    "counter": with_index("#"),
    "accents": lambda text: text.replace("anna", "Zoë Müller"),
    "line break in a name": lambda text: text.replace("anna", '"anna\nb"'),
    "last separator": lambda text: text.replace("\n", ",\n"),
    "NA": lambda text: text.replace(",,", ",NA,"),
    "day first": lambda text: re.sub(r"(\d+)-(\d+)-(\d+)", r"\3.\2.\1", text),
    "month's name": lambda text: re.sub(r"(\d+)-01-(\d+)", r'"Jan \2, \1"', text),
    "compact date": lambda text: text.replace("-01-", "01"),
    "thousands": lambda text: re.sub(r"\b1(\d{3}[.\d]*)", r'"1,\1"', text),
    "thousands points": lambda text: re.sub(r";1(\d{3})", r";1.\1", with_commas(text)),
    "mixed case": lambda text: text.replace("yes", "Yes", 1).replace("yes", "YES", 1),
    "1 and 1.0": lambda text: text.replace("yes", "1.0", 2).replace("yes", "1").replace("no", "0"),
    "true": lambda text: text.replace("yes", "TRUE").replace("no", "False"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_changes_nothing(read, layout):
    data = read(LAYOUTS[layout](FORECASTS), outcome="truth", loss="square")
    np.testing.assert_array_equal(data.values, VALUES)
    assert data.outcomes.tolist() == TRUTHS
    data = read(LAYOUTS[layout](SYMBOLS), outcome="truth")
    assert data.values.tolist() == [[1, 0, 1], [0, -1, 1], [1, 0, 0]]
    assert (data.outcomes.tolist(), data.rows_without_outcome) == ([1, 0, 0], 0)


@pytest.mark.parametrize(
    "text",
    [
        "a;b\n0,5;0,25\n0,75;0,125\n",
        "Losses\n\na,b\n0.5,0.25\n0.75,0.125\n",
        "Losses,\na,b\n0.5,0.25\n0.75,0.125\n",
        "0.5,0.25\n0.75,0.125\n",
        "\ufeff0.5,0.25\n0.75,0.125\n",
        "0,5;0,25\n0,75;0,125\n",
        ",0,1\n0,0.5,0.25\n1,0.75,0.125\n",
    ],
)
def test_matrix_of_losses(read, text):
    assert read(text, loss="given").values.tolist() == [[0.5, 0.25], [0.75, 0.125]]


def test_every_source_gives_one_table(read, tmp_path):
    options = {"outcome": "truth", "loss": "square"}
    clean = read(FORECASTS, "a [copy]/x=1.csv", **options)
    frame = pd.DataFrame(VALUES, columns=["anna", "bo", "cy"]).assign(truth=TRUTHS)
    dated = frame.assign(when=pd.date_range("2024-01-01", periods=3))
    duckdb.from_df(dated).write_parquet(str(tmp_path / "table.parquet"))
    others = [
        read(gzip.compress(FORECASTS.encode()), "table.csv.gz", **options),
        Table.of(tmp_path / "table.parquet", **options).data,
        Table.of(dated, **options).data,
        Table.of(frame.to_dict("list"), **options).data,
        Table.of(frame.to_numpy(), outcome=-1, loss="square").data,
    ]
    assert {it.fingerprint for it in others} == {clean.fingerprint}
    assert read(FORECASTS.replace("951", "952"), **options).fingerprint != clean.fingerprint


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        ("a,b,outcome\n", {}, "has no rows"),
        ("a,b,c\n1,0,1\n", {"outcome": "y"}, "no column 'y'; it has a, b, c"),
        ("a,b,outcome\n1,0,1\n\n1,0\n1,1,1\n", {}, "line 4 is ragged"),
        ("Title\n\na,b,outcome\n1,0,1\n  \n1,0,1,1\n", {}, "line 6 is ragged"),
        ("a,b\n1,0,1\n1,0,1\n", {}, "line 2 is ragged"),
        ("a,b\n" + "0.5,1\n" * 3000 + "0.5,oops\n", {}, "line 3002, column 'b': 'oops'"),
        ("a,b\n0.5,oops\n0.5,1\n", {}, "line 2, column 'b': 'oops'"),
        ("a,b\n0.5,1\n-inf,1\n", {}, "line 3, column 'a': '-inf'"),
        ("a,b,outcome\n1,0,1\n1,x,1\n", {}, "line 3, column 'b': 'x' is text among numbers"),
        ("a,b,outcome\n1,0,1\n1,inf,1\n", {"loss": "zero-one"}, "line 3, column 'b': 'inf'"),
        ("a,b,outcome\nx,y,x\nx,3,y\n", {}, "'3' is a number among text"),
        ("a,b,outcome\n100,102,50\n", {}, "may be forecasts"),
        ("a,b,outcome\n0.7,0.2,1\n0.1,0.4,0\n", {}, "may be forecasts"),
        ("a,outcome\n" + "1,0\n" * 3000 + "0.5,1\n", {}, "may be forecasts"),
        ('a,b\n"1,234",5\n"2,345",6\n', {}, "line 2, column 'a': '1,234' has decimals or thous"),
        ("a;b\n1.234;5\n980;6\n", {}, "'1.234' has decimals or thousands"),
        ("a;b\n1,5;2,5\n1.5;3,5\n", {}, "line 3, column 'a'"),
        ("a,b\n12%,0.1\n15%,0.2\n", {}, "'12%' is not a plain number"),
        ("a,a,outcome\n1,0,1\n", {}, "2 columns named 'a'"),
        ("a,b,truth\n1,0,1\n", {}, r"no outcome column.* truth \(whole numbers, 1 distinct"),
        ("a,b,c\nyes,no,no\nyes,no,no\n", {}, "no outcome column"),
        ("a,b,c\n50,51,50\n60,62,61\n70,69,71\n55,54,56\n", {}, "no outcome column"),
        ("a,b\n1,2\n", {"loss": "square"}, "needs --outcome"),
        ("a,b,outcome\nyes,y,yes\nno,n,no\nno,n,no\n", {}, "'b' shares few symbols"),
        ("a,b,outcome\nx,y,x\na,b,outcome\n", {}, "line 3, column 'outcome': 'outcome' repeats"),
        ('a,b,outcome\nx,y,x\nx,y,"y\nx,y,x\n', {}, "line 3"),
        ("when,a,b\nMon,0,1\nTue,1,1\nTotal,1,2\n", {}, "line 4, column 'when': 'Total'"),
        ("2024-01-01,0.5,0.25\n2024-01-02,0.5,0.75\n", {}, "could be a header or a round"),
        ("shop,a,b\n9071,0.5,0.1\n1204,0.2,0.3\n5530,0.1,0.9\n", {}, "'shop' is far larger"),
        ("0,1\n0.5,0.25\n", {}, "could be a header or a round"),
        ("a,outcome,note\n" + "1,0,x\n" * 99 + '1,0,"x\n1,1,x\n', {}, "quote"),
        ("a,outcome\n1,\n0,\n", {}, "no round to score"),
        ("é,b\n0,1\n".encode("latin-1"), {}, "not UTF-8"),
    ],
)
def test_refusal_names_the_cause(read, text, options, message):
    if "outcome" not in str(text) and "no outcome" not in message:
        options = options or {"loss": "given"}
    with pytest.raises(InputError, match=message) as refusal:
        read(text, **options)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("source", [[], [1, 2], [[1, 2], [3]], np.zeros((2, 2, 2)), "no such.csv"])
def test_refuses_what_is_not_a_table(source):
    with pytest.raises(InputError):
        Table.of(source)


def test_options_settle_what_is_ambiguous(read):
    assert read("a;b\n1.234;5\n980;6\n", decimal="comma", loss="given").values[0, 0] == 1234
    assert read("a,b,truth\n1,0,1\n", loss="given").experts == ["a", "b", "truth"]
    assert read("id,b\n5,1\n3,1\n", keep="id", loss="given").experts == ["id", "b"]
    assert read("a,outcome\n100,50\n9,100\n", loss="zero-one", expert="a").symbols == [
        "9",
        "50",
        "100",
    ]


def test_bookkeeping_is_left_out_and_named():
    rng = np.random.default_rng(0)
    truth = rng.normal(20, 10, 40).round()
    experts = {"last_week": truth + 3, "price_index": truth + rng.random(40), "steady": 20}
    others = {
        "n": np.arange(40),
        "serial": 45000 + 7 * np.arange(40),
        "year": 2024,
        "shopId": rng.permutation(40),
        "note": "fine",
        "nothing": np.nan,
    }
    data = Table.of(
        pd.DataFrame(others | experts | {"y": truth}), "y", loss="absolute", keep="steady"
    ).data
    assert (data.experts, list(data.left_out)) == (list(experts), list(others))
    assert all(name in " ".join(data.describe()) for name in others | experts)


def test_rows_that_cannot_be_scored_are_counted(read):
    data = read("a,b,outcome\n1,0,\n1,0,1\n,,0\n,1,1\n")
    assert (data.rows.tolist(), data.gaps) == ([2, 4], [1, 0])
    assert (data.rows_without_outcome, data.rows_without_advice) == (1, 1)


def test_a_note_may_span_lines(read):
    assert (
        read("a,outcome,note\n" + "1,0,x\n" * 99 + '1,0,"x,\ny"\n1,1,x\n', keep="a").rounds == 101
    )


def test_a_symbol_may_be_the_outcomes_name(read):
    assert read(",a,y\n0,n,y\n1,y,n\n", outcome="y", expert="a").values.tolist() == [[0], [1]]


@pytest.mark.parametrize("loss", ["zero-one", "square"])
def test_a_wide_table(read, loss):
    values = np.random.default_rng(0).integers(2, size=(12, 151))
    frame = pd.DataFrame(values).add_prefix("w").assign(note="fine").astype({"w7": str})
    options = {"outcome": "w150", "loss": loss, "ignore": "note"}
    for data in (read(frame.to_csv(), **options), Table.of(frame, **options).data):
        assert data.values.tolist() == values[:, :150].tolist()
        assert (len(data.experts), data.outcomes.tolist()) == (150, values[:, 150].tolist())


def test_a_late_symbol_and_a_late_expert_are_read(read):
    data = read("a,b,outcome\n" + "dog,,dog\n" * 2000 + "cat,Emu,dog\n")
    assert (data.symbols, data.values[-1].tolist()) == (["cat", "dog", "emu"], [0, 2])


@given(st.data(), st.integers(1, 4), st.integers(1, 12), st.booleans())
def test_witness_files_are_read_as_they_are(tmp_path_factory, data, experts, rounds, advice):
    names = [f"expert_{i + 1}" for i in range(experts)] + ["outcome"] * advice
    cell = st.integers(0, 1) if advice else st.floats(-1, 1)
    row = st.lists(cell, min_size=len(names), max_size=len(names))
    rows = data.draw(st.lists(row, min_size=rounds, max_size=rounds))
    path = tmp_path_factory.getbasetemp() / "witness.csv"
    path.write_text("\n".join(",".join(map(str, line)) for line in [names, *rows]))
    read = Table.of(path).data
    assert read.values.tolist() == [line[:experts] for line in rows]
    assert read.outcomes.tolist() == [line[-1] * advice for line in rows]
