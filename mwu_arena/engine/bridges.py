"""The adversary's part of a round, with a bridge where it was written for the other game."""

from ..compiled.program import ReadOnly, Step
from . import rules
from .seating import Seating


def advise_and_reply(seating: Seating) -> tuple[list[Step], list[Step]]:
    """The adversary's steps before and after the announcement.

    One seat may post advice in some lanes and losses in others.
    """
    game, truth, seat, in_advice = seating.game, seating.truth, seating.adversary, seating.in_advice
    fields, observed, slot = truth.fields, seat.record, truth.memory.slot
    advises, punishes = "advise" in seat.moves, "punish" in seat.moves
    # An outcome and losses that are fixed before the announcement are kept out of the truth until
    # then, if the learner could find them there.
    hidden = advises or (in_advice and "announce" in seating.learner.moves)
    losses = slot(rows=game.experts) if hidden and punishes else truth["losses"]
    outcome, advise, reply = slot(rows=1), [], []

    if punishes and in_advice:
        sees = observed.replace(announcement=observed["weights"], losses=losses).view(False)
        advise += seating.ask(seat, "punish", sees, losses)
        key = ReadOnly(seating.bridge_key)
        advise.append(Step(rules.losses_to_advice, [fields, losses, outcome, key, hidden]))
    elif punishes:
        reply += seating.ask(seat, "punish", observed.view(False), losses)

    if advises:
        heard = observed["announcement"] if in_advice else slot(rows=game.symbols)
        sees = observed.replace(announcement=heard).view(True)
        advise += seating.ask(seat, "advise", sees, truth["advice"])
        if not in_advice:
            reply.append(Step(rules.weights_to_symbols, [fields, observed["announcement"], heard]))
        reply += seating.ask(seat, "reveal", sees, outcome)

    if advises or in_advice:
        advise += seating.for_sleepers(truth["advice"], -1.0)
    if hidden:
        reply.append(Step(rules.advice_to_losses, [fields, outcome]))
    if hidden and punishes and not in_advice:
        reply.append(seat.post_losses(losses, truth["losses"]))
    return advise, reply
