"""The checker accepts what `solve` and `exploit` write, and never a false claim."""

import ast
import json
import math
import re
import subprocess
import sys
from fractions import Fraction
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mwu_arena import InputError, Learner, __version__, checker, exploit, solve
from mwu_arena.cli import main
from mwu_arena.solver import certificate as writer

MAJORITY = "weighted-majority:eta=0.5"
exhaustive = pytest.mark.exhaustive


def written(function, *arguments, **options):
    with TemporaryDirectory() as folder:
        path = Path(folder, "proof.json")
        return function(*arguments, **options, certificate=path), path.read_text()


def checked(text):
    with TemporaryDirectory() as folder:
        Path(folder, "proof.json").write_text(text)
        return checker.verify(str(Path(folder, "proof.json")))


def claim(text):
    holds, sentence = checked(text)
    assert holds, sentence
    sides = (json.loads(text)[side] for side in ("lower", "upper"))
    return tuple(it and (math.inf if it == "infinity" else Fraction(it)) for it in sides)


def test_the_checker_is_short_and_stands_alone(tmp_path):
    source = Path(checker.__file__).read_text("utf-8")
    nodes = list(ast.walk(ast.parse(source)))
    used = {it.module for it in nodes if isinstance(it, ast.ImportFrom)}
    used |= {name.name for it in nodes if isinstance(it, ast.Import) for name in it.names}
    assert len(source.splitlines()) <= 250 and used <= sys.stdlib_module_names
    (tmp_path / "checker.py").write_text(source)
    text = written(solve, 3, rounds=5)[1]
    assert json.loads(text)["version"] == __version__
    for content, status in [(text, 0), (text.replace("37/32", "38/32"), 1), (text[:90], 1)]:
        (tmp_path / "proof.json").write_text(content)
        command = [sys.executable, "-I", "-S", "checker.py", "proof.json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (status, "")
        assert ("is at least 37/32, and at most 37/32." in done.stdout) == (status == 0)


@pytest.mark.parametrize(
    ("experts", "options", "value"),
    [
        (3, {"rounds": 5}, "37/32"),
        (4, {"rounds": 5, "game": "losses"}, "29/20"),
        (4, {"rounds": 10, "deterministic": True}, "6"),
        (3, {"budget": 2}, "857/256"),
        (4, {"budget": 1, "game": "losses"}, "8803/3456"),
        (8, {"budget": 1, "deterministic": True}, "5"),
        (3, {"rounds": 1, "symbols": 3}, "2/3"),
        (1, {"budget": 2}, "2"),
    ],
)
def test_a_small_game_has_an_exact_claim(experts, options, value):
    assert claim(written(solve, experts, **options)[1]) == (Fraction(value),) * 2


@pytest.mark.parametrize(
    ("experts", "options", "value", "within"),
    [
        (2, {"rounds": 100}, 3.979461869358938, 1e-9),
        (3, {"rounds": 10, "anytime": True}, 0.66268565338, 1e-9),
        (3, {"rounds": 10, "anytime": True, "game": "losses"}, 0.68976798376, 1e-9),
        pytest.param(
            4, {"rounds": 50, "game": "losses"}, 4.45303365387, 1e-9, marks=pytest.mark.heavy
        ),
    ],
)
def test_a_larger_game_has_a_narrow_interval(experts, options, value, within):
    lower, upper = claim(written(solve, experts, **options)[1])
    assert lower - 1e-11 <= value <= upper + 1e-11 and upper - lower < within


def test_no_learner_for_three_experts_stays_under_077_root_t(monkeypatch):
    monkeypatch.setattr(writer, "_KEPT_BYTES", 0)  # as in a far longer game
    lower, upper = claim(written(solve, 3, rounds=1000, anytime=True, max_gap=40)[1])
    assert upper is None and lower > 0.77 and lower == pytest.approx(0.776476, abs=1e-6)


@exhaustive
@pytest.mark.parametrize("limits", [(0.05, 600, 0), (0, 600, 0), (0, -1, 0), (0, -1, 1e9)], ids=str)
def test_every_kind_of_game_has_a_certificate(limits, monkeypatch):
    monkeypatch.setattr(writer, "_EXACT_SECONDS", limits[0])
    monkeypatch.setattr(writer, "_CHECKING_SECONDS", limits[1])
    monkeypatch.setattr(writer, "_KEPT_BYTES", limits[2])
    games = [{"game": "losses"}]
    games += [{"symbols": k, "deterministic": it} for k in (2, 3, 7) for it in (False, True)]
    ends = [{"rounds": 0}, {"rounds": 1}, {"rounds": 9}, {"budget": 0}, {"budget": 2}]
    ends += [{"rounds": it, "anytime": True} for it in (1, 8)]
    for experts, game, end in product((1, 2, 3, 4), games, ends):
        solved, text = written(solve, experts, **game, **end)
        lower, upper = claim(text)
        assert solved.value == pytest.approx(solve(experts, **game, **end).value, abs=1e-12)
        assert lower == pytest.approx(solved.value, abs=1e-9)
        assert upper == (None if limits[1] < 0 else pytest.approx(solved.value, abs=1e-9))


class Stubborn(Learner):
    """It follows one expert until that one loses."""

    def start(self, game):
        self.trusted = 0

    def weigh(self, game):
        return [float(i == self.trusted) for i in range(game.experts)]

    def learn(self, game):
        self.trusted = (self.trusted + int(game.losses[self.trusted] > 0)) % game.experts


@pytest.mark.parametrize(
    ("spec", "experts", "options", "value"),
    [
        (MAJORITY, 5, {"ratio": True, "max_gap": 4}, "9/4"),
        ("follow-the-leader", 3, {"rounds": 6}, "13/6"),
        (Stubborn, 3, {"rounds": 3, "game": "losses", "grid": 1}, "2"),
        pytest.param(
            f"randomized-{MAJORITY}", 3, {"ratio": True, "max_gap": 3}, "37/30", marks=exhaustive
        ),
        pytest.param(MAJORITY, 5, {"ratio": True}, "9/4", marks=exhaustive),
        pytest.param("halving", 4, {"budget": 0}, "2", marks=exhaustive),
        pytest.param(Stubborn, 3, {"budget": 1}, "5", marks=exhaustive),
        pytest.param(Stubborn, 3, {"ratio": True, "max_gap": 2}, "3", marks=exhaustive),
    ],
)
def test_a_learner_with_simple_announcements_has_an_exact_claim(spec, experts, options, value):
    text = written(exploit, spec, experts, **options)[1]
    assert claim(text) == (Fraction(value),) * 2
    sentence = checked(text)[1]
    assert "as a table of its announcements" in sentence
    assert ("more than" in sentence) == ("ratio" in options)


@pytest.mark.parametrize(
    ("spec", "experts", "options"),
    [
        ("hedge:eta=1", 3, {"rounds": 12}),
        ("anytime-hedge", 3, {"rounds": 10, "anytime": True}),
        *(
            pytest.param(*it, marks=exhaustive)
            for it in [
                ("hedge:eta=1", 2, {"stop": 0.3}),
                ("hedge:eta=1", 3, {"budget": 1}),
                ("hedge:eta=1", 3, {"ratio": True, "max_gap": 3}),
                ("hedge:eta=1", 2, {"ratio": True, "max_gap": 2, "game": "losses", "grid": 2}),
                ("hedge", 3, {"rounds": 20, "anytime": True}),
                ("hedge", 2, {"rounds": 5, "anytime": True, "game": "losses"}),
                ("hedge", 2, {"rounds": 3, "game": "losses", "grid": 3, "signed": True}),
                ("hedge", 3, {"rounds": 4, "symbols": 3}),
                ("adahedge", 3, {"rounds": 4}),
                ("minimax", 3, {"rounds": 5}),
                ("optimistic-hedge", 3, {"rounds": 5}),
                ("fixed-share", 3, {"rounds": 4}),
                ("halving-restart", 3, {"rounds": 8}),
                (f"{MAJORITY},mistakes_only=true", 3, {"rounds": 8}),
            ]
        ),
    ],
)
def test_an_exact_result_lies_in_a_narrow_interval(spec, experts, options):
    found, text = written(exploit, spec, experts, **options)
    lower, upper = claim(text)
    assert lower - 1e-14 <= found.value <= upper + 1e-14 and upper - lower < 1e-9


@exhaustive
@pytest.mark.parametrize(
    ("spec", "experts", "options"),
    [
        ("majority", 3, {"ratio": True}),
        ("majority", 3, {"budget": 1}),
        (MAJORITY, 3, {"budget": 1}),
        ("hedge", 30, {"rounds": 20, "game": "losses"}),
        ("hedge", 9, {"rounds": 50, "game": "losses", "signed": True}),
        ("adahedge", 3, {"ratio": True}),
        ("adahedge", 3, {"stop": 0.1}),
        ("anytime-hedge", 3, {"budget": 1}),
        ("perturbed-leader", 3, {"rounds": 6}),
        ("hedge", 12, {"rounds": 100, "anytime": True}),
    ],
)
def test_otherwise_the_witness_alone_is_proved(spec, experts, options):
    found, text = written(exploit, spec, experts, **options, seconds=1)
    assert claim(text) == (pytest.approx(found.value, abs=1e-7), None)
    assert found.certificate.why


def test_the_commands(tmp_path, capsys):
    path = str(tmp_path / "proof.json")
    assert main(["solve", "--experts", "3", "--rounds", "5", "--certificate", path, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["upper"] == "37/32"
    assert main(["verify", path, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["holds"] is True
    options = ["--experts", "3", "--rounds", "4", "--anytime", "--certificate", path]
    assert main(["exploit", "anytime-hedge", *options]) == main(["verify", path]) == 0
    Path(path).write_text("[]")
    assert main(["verify", path]) == 1
    assert main(["solve", *options]) == main(["verify", path + "x"]) == 2
    assert Path(path).read_text() == "[]"


def test_what_no_certificate_can_state_is_refused():
    with pytest.raises(InputError, match="leave out stop"):
        written(solve, 2, stop=0.5)
    with pytest.raises(InputError, match="claim"):
        written(exploit, "hedge", 2, 3, claim=lambda m, n, t: t)
    with pytest.raises(InputError, match="lists every round"):
        written(exploit, "hedge", 1000, 10**6)


@cache
def samples():
    games = [{"rounds": 4}, {"budget": 1}, {"rounds": 4, "anytime": True}]
    texts = [written(solve, 3, game=it, **end)[1] for it in ("advice", "losses") for end in games]
    texts.append(written(solve, 3, rounds=3, deterministic=True)[1])
    texts.append(written(solve, 3, rounds=2, symbols=3)[1])
    ends = [{"rounds": 3}, {"rounds": 3, "anytime": True}, {"budget": 1}]
    for end in [*ends, {"ratio": True, "max_gap": 2}]:
        texts.append(written(exploit, "follow-the-leader", 3, **end)[1])
    return texts


def value_of_the_table(file):
    """By trying every sequence of `advice`. Cycles are long enough after a few dozen rounds."""
    game, n = file["game"], file["game"]["experts"]
    moves = list(product(range(game["symbols"]), repeat=n + 1))
    rounds = game["rounds"] if game["kind"] in ("rounds", "anytime") else 60
    reached, best = {(0, (0,) * n): Fraction(0)}, []
    for t in range(1, rounds + 1):
        before, reached = reached, {}
        for ((row, totals), loss), (*advice, outcome) in product(before.items(), moves):
            after = [it + (said != outcome) for it, said in zip(totals, advice, strict=True)]
            after = [min(it, game["budget"] + 1) for it in after] if "budget" in game else after
            if min(after) > game.get("budget", t):
                continue
            key = " ".join(map(str, advice))
            right = Fraction(file["table"][row]["announces"][key][outcome], file["denominator"])
            onward = file["table"][row]["next"].get(f"{key} {outcome}")
            node = onward, tuple(sorted(after) if file["ranked"] else after)
            reached[node] = max(reached.get(node, 0), loss + 1 - right)
        best.append(max(loss - min(totals) for (_, totals), loss in reached.items()))
    if game["kind"] == "budget":
        return max(reached.values())
    if game["kind"] == "rounds":
        return best[-1]
    return max(it / math.sqrt(t) for t, it in enumerate(best, 1))


def ratio_of_the_table(file):
    """The largest ratio of a cycle within the gap, by bisection on Bellman and Ford's test."""
    game, edges, nodes = file["game"], [], [(0, (0,) * file["game"]["experts"])]
    for row, gaps in nodes:
        for *advice, outcome in product(range(game["symbols"]), repeat=len(gaps) + 1):
            totals = [it + (said != outcome) for it, said in zip(gaps, advice, strict=True)]
            after = tuple(sorted(it - min(totals) for it in totals))
            if after[-1] <= game["max_gap"]:
                key, entry = " ".join(map(str, advice)), file["table"][row]
                node = entry["next"][f"{key} {outcome}"], after
                nodes += [] if node in nodes else [node]
                paid = 1 - entry["announces"][key][outcome] / file["denominator"]
                edges.append(((row, gaps), node, paid, min(totals)))
    low, high = 0.0, 10.0
    for _ in range(36):
        ratio, most, rising = (low + high) / 2, dict.fromkeys(nodes, 0.0), False
        for _ in range(len(nodes) + 2):
            rising = False
            for source, target, paid, rise in edges:
                if most[source] + paid - ratio * rise > most[target] + 1e-13:
                    most[target], rising = most[source] + paid - ratio * rise, True
        low, high = (ratio, high) if rising else (low, ratio)
    return low


@cache
def value_of_the_game(name, kind, experts, symbols, deterministic, limit):
    end = {"budget": limit} if kind == "budget" else {"rounds": limit, "anytime": kind == "anytime"}
    rules = {"symbols": symbols, "deterministic": deterministic} if name == "advice" else {}
    return solve(experts, game=name, **end, **rules).value


def true_value(file):
    game = file["game"]
    if "table" in file:
        return ratio_of_the_table(file) if game["kind"] == "ratio" else value_of_the_table(file)
    names = ("name", "kind", "experts", "symbols", "deterministic")
    return value_of_the_game(*map(game.get, names), game.get("rounds", game.get("budget")))


def with_one_number_changed(text, data):
    numbers = list(re.finditer(r"-?\d+", text))
    head = [it for it in numbers if it.start() < text.index('"denominator"') + 30]
    number = data.draw(st.sampled_from(numbers) | st.sampled_from(head))
    old = int(number[0])
    new = data.draw(st.sampled_from([old + 1, old - 1, -old, 0, 2 * old, old // 2, old + 10**6]))
    return text[: number.start()] + str(new) + text[number.end() :]


def assert_no_false_claim_passes(data):
    text = with_one_number_changed(data.draw(st.sampled_from(samples())), data)
    if re.search(r'"(experts|symbols|budget)": \d{3}', text):  # listing its states would take long
        return
    if checked(text)[0]:
        lower, upper = claim(text)
        assert lower - 1e-9 <= true_value(json.loads(text)) <= upper + 1e-9


@settings(max_examples=120, deadline=None)
@given(st.data())
def test_a_changed_number_never_proves_a_false_claim(data):
    assert_no_false_claim_passes(data)


@exhaustive
@settings(max_examples=4000, deadline=None)
@given(st.data())
def test_nor_do_thousands_of_them(data):
    assert_no_false_claim_passes(data)


@pytest.mark.parametrize("side", ["lower", "upper"])
def test_no_change_in_the_proof_rescues_a_slightly_false_claim(side):
    for text in samples():
        file = json.loads(text)
        beyond = Fraction(1, 10**8) if side == "lower" else Fraction(-1, 10**8)
        file |= {"lower": None, "upper": None, side: str(Fraction(file[side]) + beyond)}
        text = json.dumps(file)
        assert not checked(text)[0]
        proof = list(re.finditer(r"\d+", text[: 10**5]))
        proof = [] if "table" in file else [it for it in proof if it.start() > text.index("adver")]
        for number, new in product(proof[:: len(proof) // 25 + 1], ("-1", "0", "2")):
            assert not checked(text[: number.start()] + new + text[number.end() :])[0]


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r'"lower": "[^"]*",\n"upper": "[^"]*"', '"lower": null, "upper": null'),
        (r'"lower": "[^"]*"', '"lower": 0'),
        (r'"lower": "[^"]*"', '"lower": "nan"'),
        (r'"lower": "[^"]*"', '"lower": "infinity"'),
        (r'"upper": "[^"]*"', '"upper": "infinity"'),
        (r'"upper":', '"upper": "0", "upper":'),
        (r'"experts": 3', '"experts": 3.0'),
        (r'"experts": 3', '"experts": true'),
        (r'"denominator": \d+', '"denominator": NaN'),
        (r'"denominator": \d+', '"denominator": 0'),
        (r'"name": "(advice|losses)"', '"name": "chess"'),
        (r'"kind": "\w+"', '"kind": "stop", "stop": "0"'),
        (r'("learner": \[\n")[^,"]*,?|"next":\{[^}]*\}', r"\1"),
    ],
)
def test_a_malformed_certificate_proves_nothing(pattern, replacement):
    for text in samples():
        changed, count = re.subn(pattern, replacement, text, count=1)
        assert count and not checked(changed)[0]


def test_the_witness_of_a_ratio_keeps_to_the_stated_gap():
    assert not checked(samples()[-1].replace('"max_gap": 2', '"max_gap": 0'))[0]


@pytest.mark.parametrize("chances", [[7, -1], [6, 6], [3, 3, 0], [3.0, 3.0], [True, 5]])
def test_announcements_must_be_distributions(chances):
    file = json.loads(samples()[8])
    assert file["denominator"] == 6
    file["table"][0]["announces"]["0 0 1"] = chances
    assert not checked(json.dumps(file | {"lower": None, "upper": "100"}))[0]
