"""The lecture notes' learners in rational arithmetic, as plainly as they can be written."""

from fractions import Fraction


def rounds_of(text):
    """`1100>1 1010>0` as [(advice, outcome), ...]."""
    return [([int(it) for it in word[:-2]], int(word[-1])) for word in text.split()]


def announcements(name, rounds, symbols=2, eta=None, mistakes_only=False):
    """Each round's distribution over symbols."""
    n = len(rounds[0][0])
    weights, mistakes = [Fraction(1)] * n, [0] * n
    for advice, outcome in rounds:
        if name == "follow-the-leader":
            weights = [Fraction(count == min(mistakes)) for count in mistakes]
        used = weights if any(weights) else [Fraction(1)] * n
        mass = [
            sum(w for w, said in zip(used, advice, strict=True) if said == symbol)
            for symbol in range(symbols)
        ]
        vote = mass.index(max(mass))
        if name in ("randomized-weighted-majority", "mwu", "follow-the-leader"):
            yield [part / sum(mass) for part in mass]
        else:
            yield [int(symbol == vote) for symbol in range(symbols)]
        for i in range(n):
            if advice[i] != outcome:
                mistakes[i] += 1
                if name.startswith("halving"):
                    weights[i] = Fraction(0)
                elif eta is not None and not (mistakes_only and vote == outcome):
                    weights[i] *= 1 - eta
        if name == "halving-restart" and not any(weights):
            weights = [Fraction(1)] * n
