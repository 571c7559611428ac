"""Judge a learner that is costly to ask, such as a language model, within a limit on calls.

`complete` stands in for the model. Put a call to your own in its place.
"""

import re

import mwu_arena

PROMPT = "The experts have made {mistakes} mistakes. They now say {advice}. Answer 0 or 1."


def complete(prompt):
    """Like many a model, it sides with whoever has the best record."""
    mistakes, advice = (it.split(", ") for it in re.findall(r"\[(.*?)\]", prompt))
    return min(zip(map(int, mistakes), advice, strict=True))[1]


class Model(mwu_arena.Learner):
    """A model that samples its answers must also set `uses_coins = True`."""

    def announce(self, game):
        mistakes = game.totals.astype(int).tolist()
        answer = complete(PROMPT.format(mistakes=mistakes, advice=game.advice.tolist()))
        return [answer == "0", answer == "1"]


if __name__ == "__main__":
    print(mwu_arena.run([Model, "hedge"], experts=2, rounds=100, max_calls=2000))
