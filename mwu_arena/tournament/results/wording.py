"""A tournament's results in words and plain-text tables."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

from ...core.ladder import LADDER, allowance
from ...output.text import PAGE_WIDTH, bound_cell, listing, number, table, visible
from ..study import Study
from . import overview
from .standings import Standings
from .summary import Absence, Match, grouped
from .trends import growth, rank_learners
from .verdicts import Verdict

_FORCED = LADDER[2:]
_EVIDENCE = {
    "proved": "For {}, it is proved that no adversary gives a worse verdict.",
    "attacked": "For {}, attack found nothing worse, which is no proof.",
    "pool": "For {}, the verdict holds against the listed adversaries only; add attack.",
}


def _names(verdicts: Sequence[Verdict], *kinds: str) -> tuple[str, bool]:
    """The learners with these verdicts as a phrase, and whether there are several."""
    names = [verdict.learner for verdict in verdicts if verdict.verdict in kinds]
    return listing(names), len(names) > 1


def answer(verdicts: Sequence[Verdict], learners: Sequence[str] = ()) -> list[str]:
    """Who is forced to 2m*, who gets close to m*, and what is proved, at one size.

    `learners` are all that entered, with a verdict or not.
    """
    size = f"At n={verdicts[0].experts} and T={verdicts[0].rounds}"
    if any(verdict.verdict == "too-short" for verdict in verdicts):
        return [f"{size} matches are too short to tell m* from 2m*: that needs n > 1 and T > 2B."]
    forced, several = _names(verdicts, *_FORCED)
    open_cases, _ = _names(verdicts, "incomplete")
    nobody = "no learner with complete results" if open_cases else "no learner"
    all_judged = not open_cases and len(verdicts) >= len(learners)
    if forced:
        first = f"{size}, {forced} {'are' if several else 'is'} forced to 2m* mistakes or more"
    elif all_judged and not any(verdict.at_most in _FORCED for verdict in verdicts):
        first = f"{size}, no learner is forced to 2m* mistakes or more"
    else:
        first = f"{size}, these adversaries drove {nobody} to 2m* mistakes, but others might"
    close, several = _names(verdicts, "near-best")
    second = f"{close or nobody.capitalize()} {'get' if several else 'gets'} close to m*"
    between, several = _names(verdicts, "between")
    if between:
        second += f"; {between} {'land' if several else 'lands'} between the two"
    if open_cases:
        second += f"; matches are missing for {open_cases}"
    sentences = [f"{first}.", f"{second}."]
    for evidence, meaning in _EVIDENCE.items():
        backed = [verdict for verdict in verdicts if verdict.evidence == evidence]
        if names := _names(backed, *LADDER)[0]:
            sentences.append(
                meaning.format("every learner" if len(backed) == len(verdicts) > 1 else names)
            )
    sampled = [verdict for verdict in verdicts if verdict.match and verdict.match.sampled]
    if names := _names([it for it in sampled if it.evidence != "proved"], *LADDER)[0]:
        sentences.append(f"For {names}, the verdict rests on a sample of the learner's coins.")
    return sentences


def verdict_table(verdicts: Sequence[Verdict]) -> tuple[list[str], list[list[str]]]:
    """The header and rows of the verdicts at one size. The first four columns are text."""
    header = ["learner", "verdict", "evidence", "witness", "m", "m*", "m/m*"]
    header += ["bound", "regret at least", "at most"]
    any_sampled = any(verdict.regret_sampled is not None for verdict in verdicts)
    if any_sampled:
        header.append("sampled")
    rows = []
    for verdict in verdicts:
        shown = f"{verdict.verdict}?" if verdict.could_be else verdict.verdict
        row = [verdict.learner, shown, verdict.evidence]
        if match := verdict.match:
            totals = (match.loss, match.best_expert_loss)
            row += [match.adversary, *(number(match.on_unit_scale(it)) for it in totals)]
            row.append("-" if match.ratio is None else f"{match.ratio:.3f}")
            bound = None if match.bound is None else match.on_unit_scale(match.bound)
            row.append(bound_cell(bound, match.bound_claimed, bool(match.bound_broken)))
            row += map(number, (verdict.regret_at_least, verdict.regret_at_most))
            if any_sampled:
                row.append(number(verdict.regret_sampled))
        rows.append(row + ["-"] * (len(header) - len(row)))
    return header, rows


def sequences(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """What `attack` does to the learners that it keeps away from m*."""
    for verdict in verdicts:
        if verdict.match and verdict.match.plan and verdict.verdict in LADDER[1:]:
            words = verdict.match.plan.words
            yield f"Against {verdict.learner}, {verdict.witness} plays {words}."


def caveats(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """What a reader of the verdicts at one size must also know."""
    for verdict in verdicts:
        if verdict.could_be:
            yield (
                f"? {verdict.learner}: a 95% interval straddles a threshold, so it could also be "
                f"{' or '.join(verdict.could_be)}; more repeats narrow it."
            )
        if verdict.declared_traits:
            yield verdict.proviso
    if any(verdict.match and verdict.match.signed for verdict in verdicts):
        yield "Signed losses are mapped to [0, 1] in this table."


def bound_notes(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """How to read the bounds in the table of verdicts."""
    witnesses = [verdict.match for verdict in verdicts if verdict.match]
    if any(match.bound_claimed and match.bound is not None for match in witnesses):
        yield "A claimed bound is a plug-in's own, and nothing here proves it."
    if any(match.bound_broken for match in witnesses):
        yield "! The loss was above this bound in some repeat."
    if any(verdict.regret_sampled is not None for verdict in verdicts):
        yield "A sampled regret depends on the learner's coins, so it is an estimate and no bound."


def whose_bound(match: Match) -> str:
    return "its claimed bound" if match.bound_claimed else "its proven bound"


def findings(results: Standings) -> Iterator[str]:
    """Broken bounds, the calls made, and the matches that have no result."""
    for match in results.broken_bounds:
        counts = {f" on {spec}": count for spec, count in match.measure_bounds_broken.items()}
        for which, count in ({"": match.bound_broken} | counts).items():
            if count:
                yield (
                    f"BOUND BROKEN: {match.learner} against {match.adversary} (n={match.experts}, "
                    f"T={match.rounds}) lost more than {whose_bound(match)}{which} in {count} "
                    f"of {match.repeats} repeats."
                )
    for learner, calls in results.calls.items():
        repeats = results.study.repeats
        fewer = sum(it.learner == learner and it.repeats < repeats for it in results.matches)
        yield (
            f"{learner} was asked for {calls} moves, of the {results.study.max_calls} calls allowed"
            + (f"; {fewer} of its matches have fewer than {repeats} repeats." if fewer else ".")
        )
    by_cause: dict[tuple[str, str], list[Absence]] = {}
    for absence in results.absent:
        by_cause.setdefault((absence.status, absence.reason), []).append(absence)
    for (status, reason), (first, *others) in by_cause.items():
        which = f"{len(others) + 1} matches, such as " if others else ""
        which += f"{first.learner} against {first.adversary}"
        if status == "skipped" and others:  # the reason names the player
            which = f"{len(others) + 1} matches"
        yield f"{'Skipped' if status == 'skipped' else status.upper()} ({which}): {reason}"


def other_studies(others: Mapping[int, Standings]) -> Iterator[str]:
    for index, other in others.items():
        study = other.study
        yield (
            f"Study {index} is in this folder too: {', '.join(study.learners)} against "
            f"{', '.join(study.adversaries)}; n in {study.experts}, T in {study.rounds}, "
            f"{study.repeats} repeats. Open it with `report --study {index}` or load(DIR, {index})."
        )


def _settings(study: Study) -> str:
    symbols = "" if study.symbols == 2 else f"K={study.symbols}, "
    repeats = f"repeats={study.repeats}, seed={study.seed}"
    return f"{symbols}sight={study.sight}, {feedback(study)}{repeats}"


def _overview(results: Standings) -> Iterator[str]:
    yield _folded(f"{results.study.game} game, {_settings(results.study)}")
    yield from overview.score_text(results)
    yield _folded(*overview.notes(results))


def _section(results: Standings, n: int, rounds: int) -> Iterator[str]:
    study = results.study
    verdicts = [it for it in results.verdicts if (it.experts, it.rounds) == (n, rounds)]
    if not verdicts:
        return
    slack = number(allowance(study.game_of(n, rounds)))
    yield _folded(f"{study.game} game, n={n}, T={rounds}, {_settings(study)}; allowance B={slack}")
    # The page is too narrow for one table, so the bounds get their own.
    header, rows = verdict_table(verdicts)
    yield table(header[:7], [row[:7] for row in rows], left=4)
    if notes := list(caveats(verdicts)):
        yield _folded(*notes)
    header, rows = ["learner", "bound on m", *header[8:]], [[row[0], *row[7:]] for row in rows]
    if (minimax := results.minimax.get((n, rounds))) is not None:
        header += ["minimax regret", "above it by"]
        for row, verdict in zip(rows, verdicts, strict=True):
            row += [number(minimax), _distance(verdict, minimax)]
    yield table(header, rows, left=1)
    yield _folded(*bound_notes(verdicts))
    for spec, (header, rows) in measure_tables(results, (n, rounds)).items():
        yield f"{spec} regret\n{table(header, rows, left=2)}"
    yield _folded(*sequences(verdicts))
    yield _folded(*answer(verdicts, study.learners))


def feedback(study: Study) -> str:
    """What the learners are told, unless it is everything at once."""
    if study.game_of(1, 1).tells_all:
        return ""
    return f"feedback={study.feedback}, delay={study.delay}, "


def measure_tables(
    results: Standings, size: tuple[int, int]
) -> dict[str, tuple[list[str], list[list[str]]]]:
    """For each measure, each learner's worst match at one size, in the game's own units."""
    sized = (it for it in results.matches if (it.experts, it.rounds) == size)
    by_learner, tables = grouped(sized, lambda it: it.learner), {}
    for spec in results.study.measures:
        rows = []
        for learner, matches in by_learner.items():
            values = [it.measures[spec] for it in matches]
            worst = matches[values.index(max(values))]
            interval, bound = worst.intervals[spec], worst.measure_bounds[spec]
            broken = any(it.measure_bounds_broken[spec] for it in matches)
            rows.append([learner, worst.adversary, number(worst.measures[spec])])
            rows[-1].append(" to ".join(map(number, interval)) if interval else "-")
            rows[-1].append(bound_cell(bound, worst.bound_claimed, broken))
        tables[spec] = ["learner", "worst adversary", "mean", "95% interval", "bound"], rows
    return tables


def _distance(verdict: Verdict, minimax: float) -> str:
    """How far the worst case is known to lie above the optimum. It never lies below."""
    if verdict.regret_at_least is None:
        return "-"
    distance = round(verdict.regret_at_least - minimax, 9)
    return "-" if distance < 0 else number(distance)


def regret_table(results: Standings, size: tuple[int, int]) -> tuple[list[str], list[list[str]]]:
    """The learners by worst regret at one size, beside the minimax regret if that is known."""
    header, rows = ["learner", "worst adversary", "regret"], []
    minimax = results.minimax.get(size)
    if minimax is not None:
        header += ["minimax regret", "above it by"]
    verdicts = {it.learner: it for it in results.verdicts if (it.experts, it.rounds) == size}
    for rank in rank_learners(results.matches, results.verdicts):
        if (rank.experts, rank.rounds) == size:
            regret = number(rank.worst_regret) + (" (sampled)" if rank.sampled else "")
            rows.append([rank.learner, rank.adversary, regret])
            if minimax is not None:
                rows[-1] += [number(minimax), _distance(verdicts[rank.learner], minimax)]
    return header, rows


def growth_table(results: Standings) -> tuple[list[str], list[list[str]]]:
    """Each learner's growth exponent against its worst adversary at the longest horizon."""
    fits = {(it.learner, it.adversary, it.experts): it for it in growth(results.matches)}
    rows, longest = [], max(results.study.rounds)
    for rank in rank_learners(results.matches, results.verdicts):
        pair = rank.learner, rank.adversary, rank.experts
        if rank.rounds == longest and (fit := fits.get(pair)):
            exponent = "-" if fit.exponent is None else f"{fit.exponent:.3f}"
            rows.append([*map(str, pair), exponent])
    return ["learner", "worst adversary", "n", "a in regret ~ T^a"], rows


def _folded(*paragraphs: str) -> str:
    safe = map(visible, paragraphs)
    return "\n".join(textwrap.fill(it, PAGE_WIDTH, break_on_hyphens=False) for it in safe)


def _details(results: Standings) -> Iterator[str]:
    for size in overview.sizes(results):
        yield from _section(results, *size)
    header, fits = growth_table(results)
    if fits:
        yield table(header, fits, left=2)
        yield "Each exponent is a fit to the regrets found, and bounds nothing."


def as_text(results: Standings, others: Mapping[int, Standings], details: bool = False) -> str:
    """One size in full. Several are one table, followed by each in full if `details` are wanted."""
    is_sweep = len(overview.sizes(results)) > 1
    parts = list(_overview(results)) if is_sweep else []
    if details or not is_sweep:
        parts += _details(results)
    else:
        more = "bounds, measures and growth" if results.study.measures else "bounds and growth"
        parts.append(f"--details, or print(results.details()), adds witnesses, {more}.")
    parts += [_folded(*findings(results)), _folded(*other_studies(others))]
    return "\n\n".join(filter(None, parts))
