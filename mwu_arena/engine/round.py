"""The round, declared once: its phases, their order, and the steps of each."""

from collections.abc import Sequence
from functools import partial
from typing import get_args

from ..compiled.memory import Slot
from ..compiled.program import ReadOnly, Step
from ..core.state import Phase
from . import rules, voting
from .bridges import advise_and_reply
from .cuts import Round
from .feedback import Feedback
from .measures import Measure
from .record import Record
from .seating import Seating


def declare_round(seating: Seating, measures: Sequence[Measure] = ()) -> Round:
    """List the round of two sides that are seated."""
    truth = seating.truth
    # A double moves first, so that the learner has the last word on the fields that they share.
    learners = seating.feedbacks[::-1]
    advise, reply = advise_and_reply(seating)
    steps: dict[Phase, list[Step]] = {
        "wake": _wake(seating),
        "weigh": _find_lead(seating) + [step for it in learners for step in _weigh(seating, it)],
        "advise": advise,
        "announce": [step for it in learners for step in _announce(seating, it)],
        "reply": reply,
        "draw": _draw(seating),
        "pay": _pay(seating),
        "learn": _learn(seating),
        "tally": [Step(rules.tally, [truth.fields])],
    }
    for measure in measures:
        steps["tally" if measure.after_tally else "pay"] += measure.steps(truth)
    order = list(get_args(Phase))
    if truth.game.sight == "draw" or seating.adversary.replies_after_draw:
        order.remove("draw")
        order.insert(order.index("reply"), "draw")
    return Round(truth, seating.learners, tuple((name, tuple(steps[name])) for name in order))


def _wake(seating: Seating) -> list[Step]:
    """The adversary says which experts take part."""
    adversary, steps = seating.adversary, []
    if seating.game.sleepy:
        steps = seating.ask(adversary, "wake", adversary.record.view(False), seating.truth["awake"])
    return steps + [step for feedback in seating.feedbacks for step in feedback.begin_round()]


def _find_lead(seating: Seating) -> list[Step]:
    """Without sleepers, the lead is the best total and needs no step."""
    if not seating.game.sleepy:
        return []
    observed = [step for feedback in seating.feedbacks for step in feedback.find_lead()]
    return [Step(rules.find_lead, [seating.truth.fields]), *observed]


def _weigh(seating: Seating, feedback: Feedback) -> list[Step]:
    """The learner weighs the experts, sleepers get nothing, and the weights are scaled."""
    seat = feedback.seat
    fields, raw = seat.record.fields, seat.raw_weights

    def ask(observed: Record, out: Slot) -> list[Step]:
        return seating.ask(seat, "weigh", observed.view(seating.in_advice), out)

    if "weigh" in seat.moves:
        steps = feedback.weigh(ask, raw)
    else:
        steps = [Step(rules.follow_leaders, [fields, raw])]
    steps += seating.for_sleepers(raw, 0.0)
    in_place, blame = raw is seat.record["weights"], partial(seat.raised, "weigh")
    steps.append(Step(rules.normalise, [fields, raw, in_place], blame=blame))
    return seat.weighing(steps, seating.weights_are_read)


def _announce(seating: Seating, feedback: Feedback) -> list[Step]:
    """The learner announces for itself, or votes, or else its weights speak for it."""
    seat, observed = feedback.seat, feedback.observed
    weights, out = observed["weights"], observed["announcement"]
    if "announce" in seat.moves:
        return seating.ask(seat, "announce", observed.view(seating.in_advice), out)
    if seat.votes:
        return _vote(seating, feedback)
    if seating.in_advice:
        return [Step(rules.weights_to_symbols, [observed.fields, weights, out])]
    return [] if out is weights else [Step(rules.copy, [weights, out])]


def _vote(seating: Seating, feedback: Feedback) -> list[Step]:
    """A vote is also the draw. It compares the scores behind the weights, if there are any."""
    seat, ballot = feedback.seat, feedback.observed
    draw = seating.truth["draw"] if seat is seating.learner else seating.truth.memory.slot()
    ballot, decay = ballot.replace(draw=draw), seat.decay()
    if not decay:
        return [voting.vote(ballot, seat.raw_weights, decay)]
    steps, scores = feedback.in_force(seat.slots.get("scores", ballot["totals"]))
    return [*steps, voting.vote(ballot, scores, decay)]


def _draw(seating: Seating) -> list[Step]:
    """The learner's choice is drawn, and under `sight="draw"` it replaces the announcement."""
    seat, fields, steps = seating.learner, seating.truth.fields, []
    if "draw" in seat.moves:
        steps = seat.steps("draw", fields)
    elif not seat.votes:
        steps = [Step(rules.draw, [fields, ReadOnly(seat.key)])]
    if seating.game.sight == "draw":
        steps.append(Step(rules.commit, [fields]))
    return steps


def _pay(seating: Seating) -> list[Step]:
    """The learner is charged, and each sleeper is charged the same."""
    truth = seating.truth
    pay = rules.pay_for_symbol if seating.in_advice else rules.pay_for_expert
    return [Step(pay, [truth.fields]), *seating.for_sleepers(truth["losses"], truth["paid"])]


def _learn(seating: Seating) -> list[Step]:
    """The learner gets its feedback, and an adversary that watches a double gets the real draw."""
    shown, draw = seating.adversary.record, seating.truth["draw"]
    steps = [step for feedback in seating.feedbacks for step in feedback.learn()]
    if shown["draw"] is not draw:
        steps.append(Step(rules.disclose_draw, [shown.fields, draw]))
    return steps
