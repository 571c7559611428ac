import pandas as pd
from report_cases import AWKWARD, CASES, match, results_of

from mwu_arena.report import write_report
from mwu_arena.tournament.results.summary import Absence


def test_labels_stay_text(tmp_path):
    results = CASES["awkward"]
    for html in (write_report(results, tmp_path).read_text("utf-8"), results._repr_html_()):
        assert "<script" not in html and "&lt;script&gt;" in html
    table = pd.read_csv(tmp_path / "results.csv")
    assert set(table.learner) == {"'=1+1", *AWKWARD} - {"=1+1"}
    assert table.regret.min() == -5  # 29 j - 30 j against the last adversary
    latex = (tmp_path / "verdicts.tex").read_text("utf-8")
    assert r"a\_b\$ &" in latex and r"\textless{}script\textgreater{}" in latex
    assert r"\$\textbackslash{}alpha\$" in latex and "<" not in latex


def test_frames_hold_every_match_and_its_intervals():
    frame, curves = CASES["troubled"].frame(), CASES["troubled"].curves()
    assert list(frame.status) == ["played", "skipped", "played", "failed"]
    assert list(frame.loc[2, ["regret_low", "regret", "regret_high"]]) == [-101, -100, -99]
    assert list(frame.ratio.isna()) == [True, True, False, True]
    assert list(curves[curves["round"] == 500].regret) == [25, -50]


def test_findings_come_before_the_table(tmp_path):
    page = write_report(CASES["troubled"], tmp_path).read_text("utf-8")
    assert page.index("BOUND BROKEN") < page.index("FAILED") < page.index("<table")
    assert "<script" not in page


def test_a_run_with_no_finished_match_says_so(tmp_path):
    results = results_of([], [Absence("a", "x", 16, 1000, "unfinished", "stopped")])
    page = write_report(results, tmp_path).read_text("utf-8")
    assert "No match has a result" in page and "<img" not in page


def test_a_sweep_shows_the_growth_exponent(tmp_path):
    sweep = results_of([match("a", "x", 0, root, rounds=root**2) for root in (20, 40)])
    assert ">0.500<" in write_report(sweep, tmp_path).read_text("utf-8")
