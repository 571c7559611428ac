"""The score, and the one table of a study with several sizes."""

import json
import re
from dataclasses import replace
from math import log, sqrt, tanh
from pathlib import Path

import pytest

from mwu_arena import Learner, load, run
from mwu_arena.cli import main
from mwu_arena.core.plan import Plan
from mwu_arena.output.text import PAGE_WIDTH
from mwu_arena.roster.registry import roster
from mwu_arena.tournament import Match, Results
from mwu_arena.tournament.results.summary import Absence
from mwu_arena.tournament.study import Study

ROOT = Path(__file__).parents[3]


def match(learner, share, n=2, rounds=100, adversary="x", **more):
    """A match whose regret is this share of tuned Hedge's bound, sqrt(T ln n / 2)."""
    regret = share * sqrt(rounds * log(n) / 2)
    return Match(learner, adversary, n, rounds, 4, 5 + regret, 5 + regret, 5, regret, None, **more)


def results_of(*entries, **settings):
    learners, adversaries, experts, rounds = (
        list(dict.fromkeys(getattr(it, name) for it in entries))
        for name in ("learner", "adversary", "experts", "rounds")
    )
    study = Study(learners, adversaries, "losses", experts, rounds, 2, 4, 0, "state", **settings)
    played, absent = ([it for it in entries if type(it) is kind] for kind in (Match, Absence))
    results = Results(study, played, absent, None)
    results.minimax = {}
    return results


def scores(results):
    return {it["learner"]: it["score"] for it in results.learner_ranking()}


def words(results):
    return " ".join(repr(results).split())


def test_the_score_is_the_geometric_mean_of_the_worst_matches():
    results = results_of(
        *(match("a", share, rounds=rounds) for share, rounds in [(1, 100), (4, 400)]),
        *(match("b", 1.5, rounds=rounds) for rounds in (100, 400)),
        *(match(it, 0.5, rounds=rounds, adversary="y") for it in "ab" for rounds in (100, 400)),
    )
    ranking = results.learner_ranking()
    assert [it["learner"] for it in ranking] == ["a", "b", "b", "a"]  # by size, and then regret
    assert [it["score"] for it in ranking] == pytest.approx([2, 1.5, 1.5, 2])
    assert "b 1.500 1.50 near-best 1.50 near-best a 2.000 1.00 near-best 4.00 between" in (
        words(results)
    )
    assert "listed adversaries only" in words(results)


def test_the_score_counts_all_that_attack_found_and_rescales_signed_losses():
    found = Plan(None, "", most_regret=match("a", 3).regret)
    results = results_of(match("a", 1, plan=found), match("b", 4, signed=True))
    assert scores(results) == pytest.approx({"a": 3, "b": 2})


def test_the_unit_grows_with_bandit_feedback_and_delay():
    assert scores(results_of(match("a", 3), feedback="bandit", delay=7)) == pytest.approx({"a": 1})


def test_a_sample_is_marked_and_counts_for_no_more_than_a_theorem_allows():
    lucky = [replace(match("a", 2, rounds=it, sampled=True), bound=99) for it in (100, 400)]
    results = results_of(*lucky)
    assert scores(results) == pytest.approx({"a": 2}) and "a ~2.000 ~2.00" in words(results)
    assert scores(replace(results, specs={"a": "hedge"})) == pytest.approx({"a": 1})


@pytest.mark.parametrize(
    ("entry", "cell", "reason"),
    [
        (Absence("b", "x", 2, 400, "skipped", "it cannot"), "- near-best", "matches that others"),
        (Absence("b", "x", 2, 400, "failed", "it raised"), "- incomplete", "matches are missing"),
        (match("b", -0.5, rounds=400), "0.00 near-best", "no positive regret"),
        (match("b", 1e-15, rounds=400), "0.00 near-best", "no positive regret"),
    ],
)
def test_a_learner_that_cannot_be_compared_has_no_score_and_comes_last(entry, cell, reason):
    results = results_of(
        match("b", 1),
        entry,
        *(match("a", 2, rounds=rounds) for rounds in (100, 400)),
        *(match(it, -0.1, rounds=rounds, adversary="y") for it in "ab" for rounds in (100, 400)),
    )
    assert scores(results) == {"a": pytest.approx(2), "b": None}
    assert f"2.00 near-best b - 1.00 near-best {cell} " in words(results)
    assert f"No score for b: {reason}" in words(results)
    assert getattr(entry, "reason", "") in words(results)


def test_what_nobody_could_play_and_one_expert_are_left_out():
    skipped = [Absence("a", "y", n, 100, "skipped", "it cannot") for n in (1, 2, 3)]
    results = results_of(match("a", 0, n=1), match("a", 2), *skipped)
    assert scores(results) == pytest.approx({"a": 2})
    assert "a 2.000 - too-short 2.00 near-best - " in words(results)
    assert scores(results_of(match("a", 0, n=1))) == {"a": None}


def test_findings_stay_in_sight():
    broken = replace(match("a", 1), bound=1, bound_broken=2)
    results = results_of(broken, match("a", 1, rounds=400), max_calls=50)
    results.calls = {"a": 40}
    for shown in (words(results), results._repr_html_().partition("<details>")[0]):
        assert "BOUND BROKEN" in shown and "asked for 40 moves" in shown and "1.000" in shown


@pytest.mark.parametrize(("sizes", "tables"), [(6, 1), (8, 1), (30, 4)])
def test_many_sizes_fit_the_page_with_every_verdict(sizes, tables):
    label, horizons = "randomized-weighted-majority:eta=0.05", range(1000, 1000 + sizes)
    text = repr(results_of(*(match(label, 4, rounds=rounds) for rounds in horizons)))
    assert max(map(len, text.splitlines())) <= PAGE_WIDTH and "b = between" in text
    assert text.count("4.00 b") == sizes and text.count("\nlearner ") == tables


def test_one_size_prints_in_full():
    results = results_of(match("a", 1))
    assert repr(results) == results.details() and "witness" in repr(results)
    assert "score" not in repr(results) + results._repr_html_()


def test_the_commands_give_the_details_on_request(tmp_path, capsys):
    def printed(line):
        assert main(line.split()) == 0
        return capsys.readouterr().out

    line = "run -l majority -l hedge -a two-experts --experts 2 --rounds 100 --rounds 400"
    brief, full = printed(line), printed(f"{line} --details --out {tmp_path}")
    assert brief.count("\nlearner ") == 1 and brief.index("\nhedge") < brief.index("\nmajority")
    assert full == load(tmp_path).details() + "\n" and full.count("allowance B=") == 2
    assert full.startswith(brief.partition("--details")[0]) and "interval" not in full
    assert printed(f"report {tmp_path} --details").startswith(full)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.index(">n=2 T=400<") < page.index('id="verdicts"')
    document = json.loads(printed(f"{line} --json"))
    assert [it["interval"] for it in document["growth"]] == [None, None]
    # Two experts who err in turn cost Hedge a regret of T tanh(eta/2) / 4.
    shares = [tanh(eta / 2) / eta for eta in (sqrt(8 * log(2) / it) for it in (100, 400))]
    assert document["learner_ranking"][0]["score"] == pytest.approx(sqrt(shares[0] * shares[1]))


@pytest.mark.exhaustive
def test_the_manual_has_every_learners_score_in_the_benchmark():
    page = (ROOT / "docs" / "tournaments.md").read_text("utf-8")
    rows = re.findall(r"^\| (None|`--.*`) \| (`.* \d.*) \|$", page, re.M)
    listed = []
    for flags, cell in rows:
        stated = {name: float(it) for name, it in re.findall(r"`([\w-]+)` ([\d.]+)", cell)}
        pairs = re.findall(r"--(\w+) (\w+)", flags)
        settings = {name: int(it) if it.isdigit() else it for name, it in pairs}
        learners = list(stated) if settings else None
        results = run(learners, file=ROOT / "examples" / "benchmark-1.toml", **settings)
        assert scores(results) == pytest.approx(stated, abs=0.0051)
        listed += stated
    built_in = [name for name, it in roster(Learner).items() if "mwu_arena." in it.__module__]
    assert sorted(listed) == sorted(built_in)
