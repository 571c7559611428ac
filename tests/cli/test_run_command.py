import json

import pytest

from mwu_arena import InputError, run
from mwu_arena.cli import main

PLUGINS = """
import math, os, sys
import numpy as np
from mwu_arena import Adversary, Learner
from mwu_arena.kernels import exp, helper, simd

class Chatty(Learner):
    power: float = 1.0
    def weigh(self, game):
        print("thinking")
        return self.rng.random(game.experts) ** self.power

@helper
def halved(gap):
    return exp(-math.log(2) * gap)

class Compiled(Learner):
    @simd
    def weigh(self, game, weights):
        for i in range(game.experts):
            weights[i] = halved(game.totals[i] - game.best)

class Raises(Learner):
    def weigh(self, game):
        return np.ones(game.experts) / (1 if game.round < 4 else {}["missing"])

class Exits(Learner):
    def weigh(self, game):
        sys.exit(3)

class Dies(Learner):
    def weigh(self, game):
        os._exit(7)

class Hangs(Learner):
    def weigh(self, game):
        while True:
            pass

class Halves(Adversary):
    def punish(self, game):
        return np.full(game.experts, 0.5)

class Broken(Adversary):
    def punish(self, game):
        return np.full(game.experts, np.nan)
"""


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(PLUGINS)

    def call(line):
        status = main(line.split())
        return status, *capfd.readouterr()

    return call


def refuse_constant(name):
    raise AssertionError(f"{name} is not JSON")


def test_json_has_the_documented_keys_and_nothing_else_on_stdout(command):
    line = "run -l mine.py:Chatty:power=2 -l halving -a random --rounds 40 --repeats 3 --json"
    status, out, err = command(f"{line} --workers 2")
    document = json.loads(out, parse_constant=refuse_constant)
    assert status == 0 and "thinking" in err
    keys = (
        "learner adversary experts rounds repeats loss realized_loss best_expert_loss regret bound"
    )
    assert set(document["matches"][0]) >= set(keys.split())
    assert [it["learner"] for it in document["verdicts"]] == ["mine.py:Chatty:power=2", "halving"]
    assert document["verdicts"][0]["witness"] == "random"
    assert command(f"{line} --workers 1")[1] == out


def test_a_compiled_plug_in_with_a_helper_plays_in_the_workers(command):
    twin = "randomized-weighted-majority:eta=0.5"
    _, out, _ = command(f"run -l mine.py:Compiled -l {twin} -a random --rounds 99 --json")
    mine, ours = json.loads(out)["matches"]
    assert mine["loss"] == pytest.approx(ours["loss"], rel=1e-12)


def test_results_depend_on_neither_the_workers_nor_the_roster():
    size = {"rounds": 300, "repeats": 300, "seed": 3}
    alone = run("hedge", "correlated", workers=2, **size).matches[0]
    among = run(["mwu", "hedge"], ["random", "correlated"], workers=1, **size)
    assert alone == among.match("hedge", "correlated")
    assert alone.loss != run("hedge", "correlated", **size | {"seed": 4}).matches[0].loss


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run -l hedg", "did you mean 'hedge'"),
        ("run -l hegde:eta=1", "did you mean 'hedge'"),
        ("run -a Two_Experts", "did you mean 'two-experts'"),
        ("run -l hedge:etta=1", "did you mean 'eta'"),
        ("run -l hedge:0.5", "key=value"),
        ("run -l hedge:eta", "key=value"),
        ("run -l hedge:eta=nan", "eta must be a number in (0, inf)"),
        ("run -l mwu:eta=0.6", "eta must be a number in (0, 0.5]"),
        ("run -l weighted-majority:eta=1", "eta must be a number in (0, 1)"),
        ("run -l hedge:decide=guess", "vote or sample"),
        ("run -a random:error=[0.1,0.2]", "2 rates for 8 experts"),
        ("run -l nothing.py:X", "no plug-in file"),
        ("run -l mine.py:Chaty", "did you mean 'Chatty'"),
        ("run -l mine.py", "name the class"),
        ("run -l mine.py:Halves", "subclass mwu_arena.Learner"),
        ("run -l hedge -a mine.py:Halves --repeats 1", "0 or 1 in the advice game"),
        ("run -l cover", "at most 2 experts"),
        ("run --experts 0", "at least 1"),
        ("run --experts 1000000000000", "too large for memory"),
        ("run --rounds many", "invalid int"),
        ("run --seed -1", "seed must be at least 0"),
        ("run --time-limit 0", "time_limit must be"),
        ("run missing.toml", "cannot read"),
        ("runn", "did you mean 'run'"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(command, line, cause):
    status, out, err = command(line)
    lines = [it for it in err.splitlines() if not it.startswith("playing")]
    assert (status, out, len(lines)) == (2, "", 1)
    assert cause in lines[0]


def test_a_pair_that_cannot_play_is_skipped_with_its_reason(command):
    status, out, _ = command("run -l hedge -l cover -a random -a signed --rounds 100")
    assert status == 0
    assert "at most 2 experts" in out and "only the losses game" in out


def test_failing_plug_ins_lose_only_their_own_matches(command):
    learners = " ".join(f"-l mine.py:{name}" for name in ("Raises", "Exits", "Dies", "Hangs"))
    line = f"run -l hedge {learners} -a random --rounds 50 --repeats 1 --time-limit 1.5 --json"
    status, out, err = command(line)
    document = json.loads(out)
    assert status == 1
    assert [it["verdict"] for it in document["verdicts"]] == ["near-best"] + ["incomplete"] * 4
    causes = ["round 5: weigh raised KeyError", "SystemExit", "status 7", "time limit of 1.5 s"]
    for failure, cause in zip(document["failures"], causes, strict=True):
        assert cause in failure["reason"]
    assert 'mine.py", line' in err


def test_a_failing_adversary_leaves_no_clean_verdict(command):
    status, out, _ = command("run -l hedge -a random -a mine.py:Broken --rounds 50 --repeats 1")
    assert status == 1
    assert "incomplete" in out and "near-best" not in out and "round 1: punish gave NaN" in out


def test_a_study_file_with_grids_and_paths_relative_to_it(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGINS)
    (tmp_path / "study.toml").write_text(
        'experts = [3, 4]\nrounds = 1e2\nrepeats = 2\nadversaries = ["random"]\n'
        '[[learners]]\nname = "mwu"\neta = [0.1, 0.2]\ndecide = ["vote", "sample"]\n'
        '[[learners]]\nname = "mine.py:Chatty"\n'
    )
    results = run(file=tmp_path / "study.toml", seed=2)
    assert results.study.learners[1] == "mwu:eta=0.1,decide=sample"
    assert len(results.matches) == 10
    direct = run("mwu:eta=0.2,decide=vote", "random", experts=4, rounds=100, repeats=2, seed=2)
    assert direct.matches[0] in results.matches


def test_a_module_beside_a_study_file_reaches_the_workers(tmp_path):
    (tmp_path / "beside_the_study.py").write_text(PLUGINS)
    (tmp_path / "study.toml").write_text('learners = "beside_the_study:Chatty"\nrounds = 3')
    assert len(run(file=tmp_path / "study.toml", repeats=1, workers=1).matches) == 7


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("repaets = 3", "did you mean 'repeats'"),
        ('learners = [{name = "mwu", etta = [0.1]}]', "did you mean 'eta'"),
        ('learners = [{nmae = "mwu"}]', 'needs the key "name"'),
        ("learners = []", "empty"),
        ("# nothing", "is empty; set some of"),
        ("rounds = 2.5", "whole number"),
        ("seed = ", "line 1"),
    ],
)
def test_mistakes_in_a_study_file(tmp_path, text, cause):
    (tmp_path / "study.toml").write_text(text + "\n")
    with pytest.raises(InputError, match=cause):
        run(file=tmp_path / "study.toml")
