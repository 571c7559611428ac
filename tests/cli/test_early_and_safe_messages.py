"""Faults are reported when they are known, and a user's text cannot drive the terminal."""

import pytest

from mwu_arena import InputError, Learner, run
from mwu_arena.cli import main
from mwu_arena.data import replay
from mwu_arena.tournament.runner import FindingWarning
from mwu_arena.tournament.running.schedule import Schedule

CLEAR = "\x1b[2J\x9b\u202e"
BROKEN = f"""
from mwu_arena import Learner

class Broken(Learner):
    def weigh(self, game):
        raise ValueError({CLEAR!a})
"""


def is_safe(text):
    return "\\x1b[2J" in text and not {"\x1b", "\x9b", "\u202e"} & set(text)


class Broken(Learner):
    def weigh(self, game):
        raise ValueError(CLEAR)


def test_a_plug_in_that_fails_at_once_is_reported_before_the_rest_is_played():
    events = []
    results = run(
        ["hedge", "mwu", "majority", Broken],
        ["attack", "random", "two-experts"],
        rounds=100,
        workers=1,
        progress=lambda done, total: events.append(done / total),
        on_failure=events.append,
    )
    failures = [it for it in events if not isinstance(it, float)]
    assert sorted(failures, key=str) == sorted(results.failures, key=str) and len(failures) == 3
    assert all(share < 0.1 for share in events[: events.index(failures[0])])


def test_python_warns_of_a_failure_while_the_run_goes_on():
    counts = []
    with pytest.warns(FindingWarning, match="round 1") as caught:
        results = run(
            {CLEAR: Broken, "hedge": "hedge"},
            "random",
            rounds=50,
            progress=lambda *_: counts.append(len(caught)),
        )
    assert counts[-1] == 1 and caught[0].filename == __file__
    assert is_safe(str(caught[0].message)) and is_safe(str(results))


def test_the_command_prints_a_failure_before_the_results(tmp_path, capsys, monkeypatch):
    (plug_in := tmp_path / f"{CLEAR}.py").write_text(BROKEN)
    early = []
    monkeypatch.setattr("mwu_arena.cli.run.show", lambda *_: early.append(capsys.readouterr().err))
    assert main(["run", "-l", f"{plug_in}:Broken", "-a", "random", "--rounds", "50"]) == 1
    assert "Traceback" in early[0] and "round 1" in early[0] and is_safe(early[0])


@pytest.mark.parametrize(
    ("target", "more"),
    [
        ("missing/w.csv", []),
        ("notes.csv", []),
        ("notes.csv", ["-l", "mwu"]),
        ("notes.csv/inside", []),
        ("taken", []),
        ("out/results.csv", ["--out", "out"]),
        ("w.csv", ["--rounds", "1000000000"]),
    ],
)
def test_a_bad_place_for_witnesses_is_refused_before_any_match(
    target, more, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Schedule, "complete", lambda *_: pytest.fail("it played"))
    (tmp_path / "taken").mkdir()
    for name in ("notes.csv", "taken/1-hedge-n8-T10000.csv"):
        (tmp_path / name).write_text("mine")
    assert main(["run", "-l", "hedge", "-a", "random", "--witness", target, *more]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
    assert {it.name for it in tmp_path.iterdir()} == {"taken", "notes.csv"}


def test_a_tables_text_is_spelt_out(tmp_path, capsys):
    path = tmp_path / f"{CLEAR}.csv"
    path.write_text(f"a{CLEAR},b,outcome\nx{CLEAR},y,x{CLEAR}\ny,y,y\ny,x{CLEAR},y\n")
    assert is_safe(str(replay(path, "hedge")))
    with pytest.raises(InputError) as refusal:
        replay(path, "hedge", outcome="zzzzzzzzzzzz")
    assert is_safe(str(refusal.value))
    for words in ([str(path)], [str(path), "--outcome", "zzzzzzzzzzzz"], [f"{path}.missing"]):
        main(["replay", *words, "-l", "hedge"])
        assert is_safe("".join(capsys.readouterr()))


def test_attack_in_a_mixture_is_refused_with_the_fix():
    with pytest.raises(InputError, match=r"attack cannot be part of a mixture.*of its own"):
        run("hedge", "mixed:adversaries=[random,attack]")
