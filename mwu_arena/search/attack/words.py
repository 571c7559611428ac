"""Strategies of a few segments, in words that are true of the match at its size."""

from ...core.game import Game
from ..words import counted
from .segments import (
    BALANCED,
    CLASS,
    COINS,
    DUEL,
    EXPERT,
    FIRST,
    HEAVIEST,
    LEADERS,
    LIGHT,
    LIGHTEST,
    PAIR,
    PROBE,
    RAMP,
    ROTATION,
    LossPattern,
    Segment,
    Segments,
)


def _simplest(move: LossPattern, experts: int) -> LossPattern:
    """The same pattern by its plainest name. Everybody is the class of 0 modulo 1."""
    kind, a, b = move[:3]
    picks_all = (kind == FIRST and a >= experts) or (kind == PAIR and a != b and experts == 2)
    if picks_all or (experts == 1 and kind <= LIGHTEST):
        return move._replace(kind=CLASS, a=0, b=1)
    if kind == FIRST and a == 1:
        return move._replace(kind=EXPERT, a=0)
    if (kind in (DUEL, PROBE, PAIR) and a == b) or (kind == CLASS and b > 1 and a + b >= experts):
        return move._replace(kind=EXPERT)
    return move


def _pattern_in_words(move: LossPattern, game: Game) -> str:
    move = _simplest(move, game.experts)
    kind, a, b = move[:3]
    picked = {
        EXPERT: f"expert {a}",
        ROTATION: "each expert in turn",
        DUEL: f"the lighter of experts {a} and {b}",
        PROBE: f"whichever of experts {a} and {b} the past draws seem to avoid",
        LIGHTEST: "the lightest expert",
        HEAVIEST: "the heaviest expert",
        CLASS: f"the experts numbered {a} modulo {b}",
        FIRST: f"experts 0 to {a - 1}",
        LIGHT: "the experts under half the top weight (if any)",
        LEADERS: "the leaders",
        BALANCED: "one half of the weight",
        COINS: "a random half of the experts",
        RAMP: "",
        PAIR: f"the pair of experts {a} and {b}",
    }[kind]
    ending = "" if kind in (CLASS, FIRST, LIGHT, LEADERS) else "s"
    if kind == CLASS and b == 1:
        if not (move.inverted or move.contrarian):
            return "nobody loses" + _outcome_in_words(move, game)
        words = "everybody loses"
    elif kind == RAMP:
        words = "the losses fall with the index" if move.inverted else "expert i loses i/n"
        words += ", or the reverse if that hurts more" if move.contrarian else ""
    elif move.contrarian:
        words = f"{picked} oppose{ending} the rest and the side that the learner favours loses"
    elif move.inverted:
        words = f"only {picked} lose{ending}"
    else:
        words = f"only {picked} {'is' if ending else 'are'} right"
    if move.size != 1:
        words += f", with losses of {move.size:g}" if kind != RAMP else f", times {move.size:g}"
    return words + _outcome_in_words(move, game)


def _outcome_in_words(move: LossPattern, game: Game) -> str:
    is_fixed = game.name == "advice" and move.outcome >= 0 and not move.contrarian
    return f" and the outcome is {move.outcome}" if is_fixed else ""


def _segment_in_words(segment: Segment, length: int, game: Game) -> str:
    move, other = segment.move, segment.other
    if segment.up >= length and move.kind == ROTATION:  # it never gets to the next expert
        move = move._replace(kind=EXPERT, a=move.a % move.b)
    words, others = _pattern_in_words(move, game), _pattern_in_words(other, game)
    if not segment.down or segment.up >= length or words == others:
        turns = move.kind == ROTATION and game.experts > 1
        return f"{words} (for {segment.up + segment.down} each)" if turns else words
    return f"by turns {words} (for {segment.up}) and {others} (for {segment.down})"


def in_words(segments: Segments, game: Game) -> str:
    runs: list[tuple[int, str]] = []
    for segment, end in zip(
        segments, [*(it.start for it in segments[1:]), game.horizon], strict=True
    ):
        length, turn = end - segment.start, segment.up
        parts = [(segment, length)]
        if segment.down and turn < length <= turn + segment.down:  # it turns only once
            parts = [(segment, turn), (Segment(0, segment.other, up=length), length - turn)]
        for part, rounds in parts:
            words = _segment_in_words(part, rounds, game)
            if runs and runs[-1][1] == words and "turn" not in words:
                rounds += runs.pop()[0]
            runs.append((rounds, words))
    return ", then ".join(f"{counted(rounds)} in which {it}" for rounds, it in runs)
