"""Verdicts agree with their proofs, and witnesses replay."""

import json
import math
import re
import shlex
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mwu_arena import Adversary, InputError, Learner, load, make_learner, play, run
from mwu_arena.cli import main
from mwu_arena.cli.witnesses import replay_command, saved_spec
from mwu_arena.core.ladder import LADDER, highest_rung
from mwu_arena.data import replay
from mwu_arena.learners.multiplicative import Hedge
from mwu_arena.report import plot_regret, plot_witness, write_report
from mwu_arena.tournament.runner import FindingWarning

NOBODY = "no learner is forced"


class SoftVote(Learner):
    decide = "vote"

    def weigh(self, game):
        return 0.7 ** (game.totals - game.best)

    def announce(self, game):
        shares = np.bincount(game.advice, game.weights, game.symbols)
        return shares / shares.sum()

    def bound(self, game, best):
        return float(game.rounds)


class Jittery(Learner):
    def weigh(self, game):
        return 0.7 ** (game.totals - game.best) * self.rng.random(game.experts)


class GlobalCoins(Learner):
    def weigh(self, game):
        return 0.7 ** (game.totals - game.best) * np.random.random(game.experts)


class Gambler(Learner):
    """It follows one expert, drawn at the start."""

    def start(self, game):
        self.favourite = self.rng.integers(game.experts)

    def weigh(self, game):
        return np.eye(game.experts)[self.favourite]


class Dozy(Adversary):
    def wake(self, game):
        return np.arange(game.experts) != game.round % 4

    def punish(self, game):
        return game.weights == game.weights.max()


class Undeclared(Adversary):
    """Its losses are 0 or 1, but the learner is told that they may be negative."""

    def punish(self, game):
        return game.weights == game.weights.max()


def verdict(learner, adversary, **size):
    return run(learner, adversary, workers=1, **size).verdicts[0]


def test_a_vote_that_announce_overrules_is_forced_when_its_draw_is_seen():
    found = verdict(SoftVote, "attack", experts=2, rounds=30, repeats=4, sight="draw")
    assert found.verdict in ("hits-2x", "exceeds-2x")  # by Proposition 4
    assert (found.regret_at_most, found.match.bound) == (None, None)
    assert not SoftVote().deterministic and make_learner("minimax:decide=vote").deterministic


def test_one_noisy_repeat_is_no_lower_bound():
    found = verdict("perturbed-leader", "attack", experts=3, rounds=120, repeats=1)
    assert found.regret_at_most == pytest.approx(math.sqrt(120 * math.log(3) / 2))
    assert (found.regret_at_least, found.regret_sampled) == (0, found.match.regret)


def test_an_unlucky_sample_does_not_overrule_a_theorem():
    results = run("perturbed-leader", experts=2, rounds=100, repeats=1, seed=193)
    (found,), (ranked,) = results.verdicts, results.learner_ranking()
    assert found.regret_sampled > 2 * math.sqrt(100 * math.log(2))
    assert (found.verdict, found.evidence, found.could_be) == ("near-best", "proved", ())
    assert ranked["sampled"] and ranked["worst_regret"] == found.regret_at_most
    assert "an estimate and no bound" in str(results)


@pytest.mark.heavy
def test_a_sample_does_not_prove_the_top_of_the_ladder():
    size = {"experts": 2, "rounds": 100, "repeats": 1}
    found = [verdict(Gambler, "random:error=[0,1]", seed=seed, **size) for seed in range(3)]
    assert {it.verdict for it in found} == {"near-best", "exceeds-2x"}
    assert {(it.evidence, it.regret_at_least) for it in found} == {("pool", 0)}


def test_the_adversarys_coins_leave_a_lower_bound_certain():
    found = verdict("hedge", "random", experts=2, rounds=100, repeats=1)
    assert found.regret_at_least == found.match.regret > 0 and found.regret_sampled is None


def test_the_mean_of_two_sequences_between_may_hit_2x():
    # With B = 10, (m*, m) = (5, 25) and (40, 70) are both between, and their mean is (22.5, 47.5).
    assert highest_rung({5: 20, 40: 30}, 10) == 2
    assert highest_rung({5: 6, 40: 11}, 10) == 1


def test_that_no_learner_is_forced_is_said_only_with_a_proof(tmp_path):
    def texts(*learners, **more):
        results = run(learners, "random", experts=2, rounds=100, workers=1, **more)
        page = write_report(results, tmp_path).read_text()
        return [NOBODY in it for it in (str(results), results._repr_html_(), page)]

    assert all(texts("hedge", "randomized-weighted-majority:eta=0.3"))
    assert not any(texts("hedge", "weighted-majority"))  # which two-experts would force
    assert not any(texts("hedge", "exp3"))  # which is skipped


class Crashes(Adversary):
    def punish(self, game):
        raise ValueError("no\x1b[2J")


def test_an_incomplete_verdict_is_not_proved():
    with pytest.warns(FindingWarning):
        results = run(["hedge", "majority"], ["two-experts", Crashes], rounds=100, workers=1)
    assert [(it.verdict, it.at_least, it.evidence) for it in results.verdicts] == [
        ("incomplete", "near-best", "pool"),
        ("incomplete", "exceeds-2x", "pool"),
    ]
    assert NOBODY not in str(results) and "proved" not in results.to_latex()


@pytest.mark.heavy
def test_a_stored_proof_about_a_plug_in_counts_only_if_it_names_its_kind(tmp_path):
    size = {"experts": 2, "rounds": 30, "repeats": 1, "workers": 1}
    results = run([SoftVote, "hedge:eta=0.3"], "attack", out=tmp_path, **size)
    assert [it.evidence for it in load(tmp_path).verdicts] == ["proved", "proved"]
    with closing(sqlite3.connect(tmp_path / "results.sqlite")) as db, db:
        for row, text in db.execute("SELECT rowid, tally FROM units").fetchall():
            tally = json.loads(text)
            del tally["sampled"], tally["plan"]["proof"]
            db.execute("UPDATE units SET tally = ? WHERE rowid = ?", (json.dumps(tally), row))
    plug_in, built_in = load(tmp_path).verdicts
    assert (plug_in.evidence, plug_in.regret_at_most) == ("attacked", None)
    assert built_in.as_dict() == results.verdicts[1].as_dict()


class Heir(Hedge):
    def bound(self, game, best):
        return best - 1

    def measure_bound(self, game, measure):
        return 1234.0


@pytest.mark.heavy
def test_a_plug_ins_bounds_are_shown_as_claims(tmp_path):
    players, size = [Heir, Hedge(eta=0.2)], {"rounds": 100, "measures": ["quantile:share=0.5"]}
    with pytest.warns(FindingWarning, match="Heir broke its claimed bound"):
        played = run(players, "two-experts", workers=1, out=tmp_path / "r", **size)
    for results in (played, load(tmp_path / "r")):
        page = write_report(results, tmp_path / "r").read_text()
        for text in (str(results), results._repr_html_(), page):
            assert text.count("(claimed)") == 2 and "1234 (claimed)" in text
            assert "its claimed bound" in text and "its proven bound" not in text
        assert results.to_latex().count("(claimed)") == 1 and "proven" not in results.to_latex()
        assert list(results.frame()["bound_claimed"]) == [True, False]
        assert [it["bound_claimed"] for it in results.as_dict()["matches"]] == [True, False]
        assert [it.regret_at_most is None for it in results.verdicts] == [True, False]
    assert '"bound_claimed"' in (tmp_path / "r" / "results.csv").read_text()
    notes = [it.get_text() for axes in plot_regret(played).axes for it in axes.texts]
    assert [it.startswith("claimed") for it in notes] == [True, False]
    table = replay(np.eye(3), players, loss="given", measures=size["measures"])
    assert [it.bound_claimed for it in table.scores.values()] == [True, False]
    assert str(table).count("(claimed)") == 2
    assert [play(it, "random", 2, 5).bound_claimed for it in players] == [True, False]


@pytest.mark.parametrize("game", [{"delay": 20}, {"sight": "draw"}])
def test_a_witness_replays_in_its_own_game_and_is_drawn_so(game, tmp_path):
    played = run("hedge", "attack", experts=2, rounds=1000, repeats=1, seed=3, out=tmp_path, **game)
    for results in (played, load(tmp_path)):
        found = results.witness("hedge")
        assert found.transcript().regret == found.value == results.matches[0].regret
        assert found.as_dict().items() >= (game | {"seed": 3}).items()
    figure = plot_witness(found)
    (totals,) = (axes for axes in figure.axes if axes.get_xlabel() == "round")
    assert totals.lines[0].get_ydata()[-1] == pytest.approx(found.loss)
    assert "seed=3" in figure.get_suptitle() and "seed=3" in str(found)


@pytest.mark.parametrize("game", [pytest.param("advice", marks=pytest.mark.heavy), "losses"])
@pytest.mark.parametrize("adversary", [Dozy, Undeclared])
def test_a_saved_witness_keeps_sleepers_and_the_range(game, adversary, tmp_path, capsys):
    results = run("hedge", adversary, game=game, experts=3, rounds=40, repeats=1, workers=1)
    found, path = results.witness("hedge"), tmp_path / "a witness.csv"
    assert found.transcript().regret == found.value
    assert ("asleep" in str(found)) == (adversary is Dozy)
    found.save(path)
    assert main([*shlex.split(replay_command(found, saved_spec(found, path)))[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["matches"][0]["regret"] == found.value
    assert any(replay(path, "hedge").data.gaps) == (adversary is Dozy)


@pytest.mark.parametrize(
    "learner",
    ["perturbed-leader", pytest.param(f"{__file__}:GlobalCoins", marks=pytest.mark.heavy)],
)
def test_the_command_says_how_to_replay_a_witness(learner, tmp_path, capsys):
    words = ["-l", learner, "-a", "punish-favourite", "--rounds=50", "--seed=7", "--delay=1"]
    assert main(["run", *words, "--repeats=2", "--witness", str(tmp_path / "w.csv")]) == 0
    value, command = re.search("regret (.*) again with: (.*)", capsys.readouterr().err).groups()
    assert main([*shlex.split(command)[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["matches"][0]["regret"] == pytest.approx(
        float(value)
    )


def test_a_witness_file_cannot_be_given_too_narrow_a_range(tmp_path):
    (path := tmp_path / "w.csv").write_text("expert_1,expert_2\n-1,0\n")
    with pytest.raises(InputError, match="widen loss_range"):
        play("hedge", f"witness:path={path},loss_range=unit", 2, 1, game="losses")


@st.composite
def studies(draw, attack):
    feedback = draw(st.sampled_from(["full", "full", "bandit"]))
    decide = draw(st.sampled_from(["vote", "sample"]))
    if feedback == "bandit":
        game, names = "losses", ["ucb", "exp3", "exp3-ix"]
    else:
        game = draw(st.sampled_from(["advice", "losses"]))
        names = ["hedge", "perturbed-leader", "weighted-majority", SoftVote, Jittery, GlobalCoins]
    name = draw(st.sampled_from(names))
    learner = f"{name}:decide={decide}" if isinstance(name, str) else name(decide=decide)
    pool = ["two-experts", "random", "punish-favourite"]
    return {
        "learners": learner,
        "adversaries": [*pool, "attack:budget=0.05"] if attack else pool,
        "game": game,
        "feedback": feedback,
        "sight": draw(st.sampled_from(["state", "draw"])),
        "delay": draw(st.sampled_from([0, 0, 2])),
        "experts": 2,
        "rounds": draw(st.sampled_from([24, 60])),
        "repeats": draw(st.sampled_from([1, 3])),
        "seed": draw(st.integers(0, 1000)),
    }


def check_study(study):
    results = run(**study, workers=1)
    (found,) = results.verdicts
    slack = 2 * math.sqrt(study["rounds"] * math.log(2))  # a proof implies no delay
    if found.regret_at_most is not None:
        assert found.regret_at_least <= found.regret_at_most
        if found.regret_at_most <= slack:
            assert found.verdict in ("near-best", "too-short") and not found.could_be
    if found.verdict != "too-short":
        possible = LADDER[: LADDER.index(found.at_most) + 1]
        assert {found.verdict, *found.could_be} <= set(possible)
    if found.evidence == "proved":
        assert found.verdict == found.at_most and not found.could_be
        assert found.verdict == "near-best" or found.regret_at_least > slack
    for adversary in (found.witness, "punish-favourite"):
        repeat = study["repeats"] - 1
        witness = results.witness(found.learner, adversary, repeat=repeat)
        played = results.transcript(found.learner, adversary, repeat=repeat)
        assert witness.transcript().regret == witness.value == played.regret
        if not results.match(found.learner, adversary).sampled:  # so other coins change nothing
            other_coins = witness.settings | {"seed": study["seed"] + 1}
            assert play(witness.player, witness, **other_coins).regret == witness.value
            most = math.inf if found.regret_at_most is None else found.regret_at_most
            assert witness.value <= most + 1e-9


@settings(max_examples=12)
@given(studies(attack=False))
def test_the_two_sides_of_a_verdict_agree_and_its_witness_replays(study):
    check_study(study)


@pytest.mark.exhaustive
@settings(max_examples=150)
@given(studies(attack=True))
def test_the_two_sides_agree_under_attack_too(study):
    check_study(study)
