"""Tables as their owners keep them: the right answer, or a refusal that guesses nothing."""

import gzip
import json
import re
import shlex
import shutil
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mwu_arena import CannotPlay, InputError, Learner, play
from mwu_arena.cli import main
from mwu_arena.data import Table, replay

MAE = "--outcome actual --loss absolute"
LONG = {"round": "day", "by": "who", "value": "guess", "outcome": "y", "loss": "absolute"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("tables"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(capsys):
    def command(line, status=0):
        """The JSON of a replay, or its refusal."""
        assert main(["replay", *shlex.split(line), "--json"]) == status, capsys.readouterr().err
        printed = capsys.readouterr()
        return printed.err if status else json.loads(printed.out)

    return command


HEADERLESS = "--no-header --by 1 --round 2 --value 3"


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("line", "losses"),
    [
        ("correct_01.csv --loss gain", {"small": -1, "large": -3}),
        ("correct_bool.csv --loss gain", {"small": -1, "large": -3}),
        (
            "constant_columns.csv --outcome obs --loss absolute --expert a?n --expert 'B*'",
            {"ann": 2, "bob": 3},
        ),
        (
            "long_labels.csv --round item --by worker --value answer "
            "--truth long_labels_truth.csv --outcome truth",
            {"7": 0, "8": 1, "9": 0},
        ),
        (
            "two_files_experts.csv --truth two_files_targets.csv --outcome x --loss absolute",
            {"ann": 1.5, "bob": 7.5},
        ),
        ("multiline_cell.csv --outcome truth", {"ann": 0, "bob": 2}),
        (
            "no_header.txt --outcome 2 --loss square --expert 4 --expert 6",
            {"expert_4": 0.46, "expert_6": 0.5},
        ),
        (
            "swapped_long.csv --outcome happened --loss square --round zone --by edition "
            "--value p_yes",
            {"plus": 0.06, "basic": 0.24, "mini": 0.54},
        ),
        (f"interval_columns.csv {MAE} --expert ann --expert bob", {"ann": 4, "bob": 8}),
        ("abstain_minus1.csv --outcome gold --abstain -1", {"rule_a": 0, "rule_b": 0, "rule_c": 3}),
        ("abstain_zero.csv --outcome gold --abstain 0", {"sharp": 0, "silent": 1}),
        (f"headerless_long.tsv {HEADERLESS} --outcome 4", {"ann": 0, "bob": 1, "cy": 1}),
        (
            f"headerless_votes.tsv {HEADERLESS} --truth headerless_truth.tsv --outcome 2",
            {"ann": 0, "bob": 1, "cy": 1},
        ),
    ],
)
def test_each_experts_loss(command, line, losses):
    experts = command(f"{line} -l hedge")["experts"]
    assert {name: it["loss"] for name, it in experts.items()} == pytest.approx(losses)


POLLS = (
    "repeated_answers.csv --round contest --by firm --value lead --outcome final --loss absolute"
)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("prices.csv", "is a loss.*is a gain.*Prices, odds"),
        ("constant_columns.csv --outcome obs --loss absolute", "'lat' is far.*--expert"),
        ("season_column.csv --outcome home_won --loss square", "'season' is far.*--expert"),
        ("long_labels.csv --outcome answer", "'worker' shares few symbols"),
        (f"long_forecasts.csv {MAE}", "'value' would be the only expert.*name it in --expert"),
        (
            "long_as_wide.csv --outcome gold",
            r"worker \(text, 3 distinct\), task \(whole numbers, 3",
        ),
        ("abstain_minus1.csv --outcome gold", "46% of the advice is '-1'.*--abstain"),
        ("abstain_zero.csv --outcome gold --loss zero-one --expert 's*'", "--abstain"),
        (f"interval_columns.csv {MAE}", "'ann-hi-90' extends the name 'ann'.*--expert"),
        (POLLS, "line 4.*--repeated last or --repeated mean"),
        (f"{POLLS} --round asked", "no two experts ever answer in the same round.*--round"),
        ("headerless_long.tsv --by 1 --round 2 --value 3 --outcome 4", "--no-header"),
        (f"headerless_votes.tsv {HEADERLESS} --truth headerless_long.tsv --outcome 4", "each --r"),
        (f"newest_first.csv {MAE}", "'date' do not run forwards; give --round"),
        (f"month_day.csv {MAE} --round day", "'day' look like dates"),
    ],
)
def test_a_table_in_doubt_is_refused(command, line, message):
    refusal = command(line, status=2)
    assert re.search(message, refusal) and refusal.count("\n") == 1
    roles = re.findall(r"--(?:by|value|expert) (\S+?)[ `]", "".join(re.findall("`.*?`", refusal)))
    assert set(roles) <= {"COLUMN"}


def test_a_refusals_commands_keep_the_other_flags_and_run_once_filled_in(command):
    table = pd.read_csv("swapped_long.csv").rename(columns={"happened": "it's $(true)"})
    table.to_csv("my table.csv", index=False)
    line = shlex.join(["my table.csv", "--outcome", "it's $(true)", "--loss=square", "-l", "hedge"])
    wide, long = re.findall("`mwu-arena replay (.*?)`", command(line, status=2))
    assert list(command(wide.replace("COLUMN", "p_yes"))["experts"]) == ["p_yes"]
    filled = command(long.replace("COLUMN", "{}").format("zone", "edition", "p_yes"))
    assert [it["best_expert"] for it in filled["matches"]] == ["plus"]


def test_a_long_table_with_two_values_is_not_read_as_wide():
    table = pd.read_csv("long_forecasts.csv").eval("median = value + 0.25")
    with pytest.raises(InputError, match="several rows for each outcome"):
        Table.of(table, "actual", loss="absolute")


@pytest.mark.parametrize(
    "names",
    [
        "model1 model10",
        "expert_1 expert_12",
        "eta=1 eta=1.5",
        "Holt HoltWinters",
        "y_1 y_2",
        "C C++",
    ],
)
def test_names_that_merely_begin_alike_are_experts(names):
    table = {name: [0, 1] for name in [*names.split(), "y"]}
    assert Table.of(table, "y").data.experts == names.split()


def test_in_a_long_table_a_longer_name_is_refused_only_if_it_bounds_the_shorter():
    table = {"day": [1, 1, 2, 2], "who": ["ann", "ann lo"] * 2, "y": [1, 1, 2, 2]}
    assert len(Table.of(table | {"guess": [1, 0, 2, 3]}, **LONG).data.experts) == 2
    with pytest.raises(InputError, match="'ann lo' extends"):
        Table.of(table | {"guess": [1, 0, 2, 1]}, **LONG)


@pytest.mark.parametrize(("repeated", "anns"), [("mean", 4.5), ("last", 4)])
def test_repeated_answers(repeated, anns):
    table = pd.read_csv("repeated_answers.csv")
    table.loc[5] = ["c1", "ann", "2030-01-04", None, 3]
    roles = {"round": "contest", "by": "firm", "value": "lead", "loss": "absolute"}
    data = Table.of(table, "final", repeated=repeated, **roles).data
    assert data.values.tolist() == [[anns, 1], [-2, 2]]


def test_abstaining_in_forecasts_and_in_words():
    Path("t.csv").write_text("a;b;outcome\n1;2;-99,9\n1,5;-99,9;0\nIt's Off;2,5;2\n1;2;3\n")
    data = Table.of("t.csv", loss="square", abstain=[-99.9, 0, "it's off"]).data
    np.testing.assert_array_equal(data.values, [[1.5, np.nan], [np.nan, 2.5], [1, 2]])
    assert (data.outcomes.tolist(), data.rows_without_outcome) == ([0, 2, 3], 1)


def test_an_outcome_that_abstains_is_missing():
    table = {"a": [1, 0, 1, -1], "b": [0, -1, 1, 1], "outcome": [1, 0, -1, 1]}
    data = Table.of(table, abstain=-1).data
    assert (data.symbols, data.rows.tolist()) == (["0", "1"], [1, 2, 4])
    assert Table.of(table, abstain=0).data.rows.tolist() == [1, 3, 4]


def test_a_symbol_that_the_outcome_never_takes_may_be_a_vote_or_none():
    table = {"a": ["yes", "Skip", "skip"], "b": ["no", "no", "yes"], "outcome": [0, 1, 1]}
    assert Table.of(table, abstain="skip").data.values.tolist()[2] == [-1, 1]
    with pytest.raises(InputError, match="--abstain"):
        Table.of({"a": [-1] * 9 + [1], "b": [0] * 10, "outcome": [0, 1] * 5})
    assert Table.of("abstain_minus1.csv", "gold", abstain="NA").data.symbols == ["-1", "0", "1"]


def test_a_spec_with_no_header_counts_columns_as_the_flags_do():
    spec = "table:path=headerless_long.tsv,no_header=true,by=1,round=2,value=3,outcome=4"
    assert play("majority", spec, 3, 2).advice.tolist() == [[0, 1, 0], [1, 1, 0]]


def test_time_runs_forwards_and_a_block_hides_its_own_outcomes(command):
    line = f"newest_first.csv {MAE} -l follow-the-leader --round date"
    assert command(line)["matches"][0]["loss"] == 7
    line = "day_ahead.csv --outcome price --loss absolute -l fixed-share:eta=200,alpha=0.01"
    assert command(f"{line} --block 3")["matches"][0]["error"] == pytest.approx(2.99)


def test_rows_with_an_equal_key_are_forecast_together():
    learner, table = "fixed-share:eta=200,alpha=0.01", pd.read_csv("panel_same_day.csv")
    options = {"outcome": "actual", "loss": "absolute", "round": "day"}
    for block in (1, 3, 4):  # a block never parts such rows
        score = replay(table, learner, block=block, **options)[learner]
        assert (score.error, score.bound) == (pytest.approx(1.7425), None)
    table.loc[13, "actual"] = np.nan
    weights = replay(table, learner, record=True, **options).frame()["weight_ann"]
    assert weights.tolist() == pytest.approx(np.repeat([0.5, 0.995, 0.005, 0.995], 4))
    with pytest.raises(CannotPlay, match="only replay does"):
        play("hedge", Table.of(table, **options), 2, 4, game="losses")


@pytest.mark.heavy
@pytest.mark.parametrize("learner", ["hedge", "weighted-majority", "fixed-share"])
def test_blocks_and_delay_use_the_weights_of_an_earlier_row(learner):
    rows = np.random.default_rng(0).integers(2, size=(23, 4))
    prompt, late = (
        replay(rows, learner, outcome=-1, record=True, **it)[learner]
        for it in ({}, {"block": 5, "delay": 2})
    )
    earlier = (np.arange(23) // 5 * 5 - 2).clip(0)
    assert (late.weights == prompt.weights[earlier]).all() and late.bound is None
    if learner == "weighted-majority":
        lead = (late.weights * (2 * rows[:, :3] - 1)).sum(axis=1)
        assert (late.predictions == (lead > 0))[abs(lead) > 1e-9].all()


class Anytime(Learner):
    def weigh(self, game):
        self.asked = getattr(self, "asked", 0) + 1
        return np.exp(-game.totals / (game.round + self.asked + 1))


@pytest.mark.heavy
@pytest.mark.parametrize("learner", ["anytime-hedge", Anytime])
@pytest.mark.parametrize("loss", ["absolute", "zero-one"])
@pytest.mark.parametrize("row", [3, 7])
def test_a_row_with_no_outcome_gets_the_prediction_that_it_would_have_had(learner, loss, row):
    table = np.random.default_rng(1).integers(2, size=(8, 4)).astype(float)
    options = {"outcome": -1, "loss": loss, "record": True, "expert": [0, 1, 2]}
    whole, without = (
        replay(it, learner, **options).frame() for it in (table, np.delete(table, row, 0))
    )
    table[row, -1] = np.nan
    rounds = replay(table, learner, **options).frame()
    assert rounds["row"].tolist() == list(range(1, 9)) and np.isnan(rounds["loss"][row])
    assert rounds.filter(regex="weight|pred").iloc[row].tolist() == pytest.approx(
        whole.filter(regex="weight|pred").iloc[row].tolist()
    )
    assert rounds["loss"].dropna().tolist() == without["loss"].tolist()


@pytest.mark.heavy
def test_a_workbook_reads_as_its_table_and_tomorrow_is_predicted(command):
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"note": ["see the next sheet"]}).to_excel(book, sheet_name="about")
        pd.read_csv("tomorrow.csv").to_excel(
            book, sheet_name="data", startrow=2, startcol=1, index=False
        )
    for name in ("tomorrow.csv", "book.xlsx"):
        result = command(f"{name} {MAE} -l follow-the-leader --out t.csv")
        assert (result["table"]["rounds"], pd.read_csv("t.csv")["prediction"][3]) == (3, 12.5)


@pytest.mark.heavy
def test_gaps_show_each_experts_own_record_and_an_outlier_removes_the_verdict():
    sparse = replay("sparse_best.csv", "hedge", outcome="actual", loss="absolute")
    assert re.search(r"ann +4 +11 +2.75.*cy +1 +4 +4", str(sparse), re.DOTALL)
    assert sparse.baselines.best_expert == "ann" and sparse.baselines.best_mixture_error <= 2.75
    options = {"outcome": "actual", "loss": "square"}
    assert replay("outlier_verdict.csv", "hedge", **options)["hedge"].verdict is None
    assert replay("outlier_verdict.csv", "hedge", **options, scale=1e8)["hedge"].verdict


@pytest.mark.heavy
def test_a_mixture_that_is_perfect_up_to_rounding():
    rows = [[1.5, 9.5, 2.5], [3.5, 11.5, 4.5], [0.5, 8.5, 1.5]]
    base = replay(rows, "hedge", outcome=-1, loss="absolute", expert=[0, 1]).baselines
    assert base.best_mixture_weights == pytest.approx([7 / 8, 1 / 8])


SPELLINGS = [
    "%Y-%m-%d",
    "%Y-%m-%dT%H:%M:%SZ",
    "%d.%m.%Y",
    "%m/%d/%y",
    "%b %d, %Y",
    "%Y%m%d",
    "%d %B %Y",
]


@pytest.mark.heavy
@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from(SPELLINGS), st.sampled_from(SPELLINGS[:5]))
def test_a_shuffled_long_table_and_its_truth_give_the_wide_one(seed, spelling, truths_spelling):
    rng, days = np.random.default_rng(seed), pd.date_range("2029-12-20", periods=9, freq="3D")
    wide = pd.DataFrame(rng.random((9, 4)), columns=["a", "b", "c", "y"])
    wide.loc[2, "b"] = np.nan
    long = wide.assign(day=days.strftime(spelling)).melt(
        ["day", "y"], var_name="who", value_name="guess"
    )
    long = long.dropna().sample(frac=1, random_state=seed)
    expected = Table.of(wide, "y", loss="absolute", expert="?").data.fingerprint
    assert Table.of(long, **LONG).data.fingerprint == expected
    if spelling != "%Y%m%d":
        truth = pd.DataFrame({"day": days.strftime(truths_spelling), "y": wide["y"]})[::-1]
        assert Table.of(long.drop(columns="y"), truth=truth, **LONG).data.fingerprint == expected


@pytest.mark.parametrize(
    ("rows", "truth", "message"),
    [
        ("1,a,1,5\n1,b,2,5\n1,A.,3,5", None, "line 4, column 'who': 'A.' answers its round again"),
        ("1,a,1,5\n1,b,2,6", None, "not the outcome of its round's other rows"),
        ("1,a,1,5\n,b,2,5", None, "line 3, column 'day': '' is an empty key"),
        ("01/02/2030,a,1,5\n02/01/2030,a,2,5", None, "the day, month or year first"),
        ("1,a,1,5", "day,y\n1,5\n1,6", "truth.csv, line 2.*differs from a later row"),
        ("1,a,1,5\n2,a,1,5", "day,y\n2,5\n1,oops", "truth.csv, line 3, column 'y': 'oops'"),
        ("1,a,1,5", "date,y\n1,5", "name a key that both have"),
    ],
)
def test_keys_that_do_not_fit_are_refused(rows, truth, message):
    Path("long.csv").write_text(f"day,who,guess,y\n{rows}\n")
    Path("truth.csv").write_text(f"{truth}\n")
    with pytest.raises(InputError, match=message):
        Table.of("long.csv", truth=truth and "truth.csv", **LONG)


def test_unmatched_rows_are_counted_and_equal_keys_keep_their_order():
    table = {"day": ["q10", "q9", "q9", "q2"], "guess": [1.5, 2.5, 3.5, 4.5]}
    truth = {"day": ["q9", "q10", "q11", "q12"], "y": [2, 1, 0, 0]}
    data = Table.of(table, "y", truth=truth, round="day", loss="square", keep="guess").data
    assert (data.values[:, 0].tolist(), data.rows.tolist()) == ([2.5, 3.5, 1.5], [2, 3, 1])
    assert (data.rows_without_outcome, data.unused_truths) == (1, 2)


PANEL = {"day": [1] * 4 + [2] * 4, "shop": [*"AABB"] * 2, "who": ["ann", "bob"] * 4}
PANEL |= {"guess": [10, 14, 11, 15, 24, 20, 25, 21], "y": [10, 10, 11, 11, 20, 20, 21, 21]}


def test_a_long_panel_is_forecast_together_or_says_what_learns_from_what():
    with pytest.raises(InputError, match="in --together, since with a second --round one learns"):
        Table.of(PANEL, **LONG)
    together, in_turn = (
        replay(PANEL, "follow-the-leader", record=True, **LONG | it)
        for it in ({"together": "shop"}, {"round": ["day", "shop"]})
    )
    assert together.frame()["prediction"].tolist() == [12, 13, 24, 25]
    assert in_turn.frame()["prediction"].tolist() == [12, 11, 24, 25]
    assert "even those with the same day" in " ".join(in_turn.data.describe())
    assert "even those" not in " ".join(together.data.describe())


def test_the_output_says_how_the_truth_was_joined():
    truth = {"day": [1, 2], "store": ["A", "A"], "y": [10, 20]}
    data = Table.of(
        pd.DataFrame(PANEL).drop(columns="y"), truth=truth, together="shop", **LONG
    ).data
    assert "joined on day. It has no column shop, so every shop gets" in " ".join(data.describe())


@pytest.mark.parametrize("name", ["ID", "file"])
def test_rows_are_paired_only_if_their_keys_agree(name):
    table = {"id": [1, 2, 3], "a": [*"xyx"], "b": [*"yyx"]}
    with pytest.raises(InputError, match=r"row 1, column 'id'.*give --round"):
        Table.of(table, truth={name: [2, 1, 3], "outcome": [*"yxx"]})
    data = Table.of(table, truth={name: ["1", "2", "3"], "outcome": [*"xyx"]}).data
    assert data.outcomes.tolist() == [0, 1, 0] and "row by row" in " ".join(data.describe())


MEANS = "day,a,b,actual\n1,10,14,11\n2,20,26,23\n3,30,32,32\n{},20,24,22"


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (MEANS.format(""), MAE, "line 5, column 'day': '' is an empty key; delete the row"),
        (MEANS.format("Total") + "\n4,1,2,3", MAE, "line 5.*'Total'.*delete the row"),
        ("a,b,c\nb,b,c\nc,a,a\na,b,c", "--outcome 3", "--no-header"),
        ("w,1,a\nv,1,b", f"{HEADERLESS} --truth headerless_truth.tsv", "give --outcome.*1 to 2"),
        (
            "date,task,a,b\n1,1,0,1\n2,1,1,1",
            "--round date --round task --truth long_as_wide.csv --outcome label",
            "with the same task.*under one name in both files",
        ),
    ],
)
def test_a_hint_names_the_cause(command, text, flags, message):
    Path("t.csv").write_text(text)
    assert re.search(message, command(f"t.csv {flags}", status=2))


def test_a_note_or_a_row_that_is_not_scored_may_lack_its_label():
    table = {"note": ["x", "", "", ""], "day": [1, 2, 3, None], "a": [1.5, 2.5, 3.5, 4.5]}
    table |= {"b": [1.2, 2.2, 3.2, 4.2], "y": [1, 2, 3, None]}
    assert Table.of(table, "y", loss="square").data.rounds == 3


def test_frames_of_objects_and_periods():
    cells = pd.Series([0] * 3200, dtype=object)
    cells[1601] = 0.4
    frame = pd.DataFrame({"month": pd.period_range("1800-01", periods=3200, freq="M"), "a": cells})
    assert Table.of(frame, loss="given", expert="a").data.values.sum() == 0.4


@pytest.mark.heavy
def test_awkward_files():
    text = "a,outcome,note\n" + f"1,0,{'x' * 90}\n" * 100_000 + '1,1,"two\nlines"\n'
    Path("~x.csv").write_text(text)
    assert Table.of("~x.csv", keep="a").data.rounds == 100_001
    packed = bytearray(gzip.compress(text.encode()))
    packed[-8] ^= 1
    Path("bad.csv.gz").write_bytes(packed)
    with pytest.raises(InputError, match="CRC"):
        Table.of("bad.csv.gz")
    duckdb.sql("select 1 as ann, 0 as bob").write_parquet("t.parquet")
    Path("t.parquet").write_bytes(Path("t.parquet").read_bytes().replace(b"bob", b"ANN"))
    with pytest.raises(InputError, match="2 columns named 'ann'"):
        Table.of("t.parquet", loss="given")


def test_a_frame_whose_index_runs_backwards_is_refused():
    days = pd.date_range("2030-01-01", periods=3)
    frame = pd.DataFrame({"ann": [1, 0, 1], "bob": [0, 0, 1], "outcome": [1, 0, 0]}, days)
    with pytest.raises(InputError, match=r"index do not run forwards.*sort_index"):
        replay(frame[::-1], "majority")
    assert replay(frame[::-1].sort_index(), "majority").experts["bob"]["loss"] == 2


@pytest.mark.parametrize("written", ["ann\0", "\x1b[31mann\x1b[0m", "\N{ZERO WIDTH SPACE}ann"])
def test_what_cannot_be_seen_makes_no_second_expert(written):
    table = {"day": [1, 1, 2, 2], "who": [written, "bob", "ann", "bob"], "loss": [1, 0, 0.5, 0]}
    experts = replay(table, "hedge", round=["day"], by="who", value="loss", loss="given").experts
    assert {name: it["loss"] for name, it in experts.items()} == {"ann": 1.5, "bob": 0}


@pytest.mark.parametrize("empty", ["advice.csv", "truth.csv"])
def test_a_join_names_the_file_that_has_no_rows(tmp_path, empty):
    for name, text in {"advice.csv": "day,ann\n1,0\n", "truth.csv": "day,outcome\n1,0\n"}.items():
        (tmp_path / name).write_text(text.split()[0] if name == empty else text)
    with pytest.raises(InputError, match=f"{empty} has no rows"):
        replay(tmp_path / "advice.csv", truth=tmp_path / "truth.csv", round=["day"])
