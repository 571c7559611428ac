import json
import signal
import subprocess
import sys

import pytest

from mwu_arena.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.py").write_text("def bound(m, n, t):\n    return m + 1\n")

    def run(line, status=0):
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in line else out

    return run


@pytest.mark.parametrize(
    ("flags", "value", "exact"),
    [
        ("--experts 3 --rounds 5", 37 / 32, True),
        ("--game losses --experts 4 --rounds 3", 23 / 20, True),
        ("--deterministic --experts 8 --budget 2", 8, True),
        ("--experts 3 --budget 0", 3 / 4, True),
        ("--game losses --experts 3 --stop 0.1 --error 1e-8", 1.3764944032233708, False),
    ],
)
def test_solve(run, flags, value, exact):
    document = run(f"solve {flags} --json")
    assert document["value"] == pytest.approx(value, abs=1e-8)
    assert document["exact"] is exact
    assert f"{value:.6f}".rstrip("0.") in run(f"solve {flags}")


def test_solve_in_fractions(run):
    assert "= 21923/10800" in run("solve --game losses --experts 4 --rounds 10 --fractions")


def test_solve_at_a_state(run):
    # Cover's formula: one behind with a round to follow, the trailing expert gets 1/4.
    flags = "--experts 2 --rounds 9 --totals 4,3 --left 2"
    state = run(f"solve --game losses {flags} --json")["state"]
    assert (state["value"], state["weights"]) == (0.25, [0.25, 0.75])
    assert run(f"solve {flags} --advice 1,0 --json")["state"]["chance_of_1"] == 0.25
    assert "0.25 0.75" in run(f"solve --game losses {flags}")
    assert "to come: 0.25" in run(f"solve {flags}")


@pytest.mark.parametrize("game", ["advice", "losses"])
def test_replay_reproduces_an_exploit(run, game):
    found = run(f"exploit hedge:eta=1 --game {game} --experts 3 --rounds 12 --witness w.csv --json")
    assert (found["value"], found["exact"]) == (pytest.approx(2.373667474918868), True)
    assert run("replay w.csv -l hedge:eta=1 --json")["matches"][0]["regret"] == found["value"]


def test_exploit_says_whether_it_is_exact(run):
    assert "3 (exact)" in run("exploit weighted-majority:eta=0.5 --experts 2 --rounds 6")
    assert "at least" in run("exploit hedge --experts 40 --rounds 6 --seconds 0.01")


def test_a_claim_from_a_file(run):
    flags = "halving-restart --experts 2 --claim notes.py:bound"
    found = run(f"exploit {flags} --rounds 9 --json")
    assert (found["broken"], found["rounds"]) == (True, 3)
    assert "the claim is false" in run(f"exploit {flags} --rounds 9")
    assert "no sequence of up to 2 rounds" in run(f"exploit {flags} --rounds 2")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("solve --experts 3", "--rounds"),
        ("solve --experts 9 --rounds 10000", "largest T that fits"),
        ("solve --experts 3 --rounds 4 --error 0.1", "--stop"),
        ("solve --experts 3 --rounds 4 --left 2", "--totals"),
        ("solve --experts 3 --rounds 4 --totals 1,2", "3 numbers"),
        ("exploit hedg --experts 2 --rounds 2", "hedge"),
        ("exploit minimax --experts 8 --rounds 10000", "up to"),
        ("exploit hedge --experts 2 --rounds 2 --witness nowhere/w.csv", "existing folder"),
        ("exploit hedge --experts 2 --rounds 2 --claim notes.py", "claims.py:bound"),
        ("exploit hedge --experts 2 --rounds 2 --claim notes.py:bond", "'bound'"),
    ],
)
def test_bad_input_gets_one_line(run, line, cause):
    (message,) = run(line, status=2).splitlines()
    assert cause in message


@pytest.mark.parametrize(
    "line",
    [
        "solve --experts 6 --rounds 200",
        pytest.param("exploit hedge --experts 8 --rounds 500000", marks=pytest.mark.heavy),
    ],
)
def test_a_long_job_shows_progress_and_stops_on_ctrl_c(line):
    with subprocess.Popen(
        [sys.executable, "-m", "mwu_arena", *line.split()],
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        try:
            assert "%" in job.stderr.readline()
            job.send_signal(signal.SIGINT)
            assert job.wait(20) == 130
        finally:
            job.kill()
