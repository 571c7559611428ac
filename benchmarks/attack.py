"""Default tournaments, most of which is `attack`: whole processes, beside the last release."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from release import SECOND, unpack_release
from startup import COMMAND, seconds
from timing import Row

README_LEARNER = """
from mwu_arena import Learner

class Mine(Learner):
    def weigh(self, game):
        return 0.97 ** (game.totals - game.best)
"""


def measure() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        home = unpack_release(Path(folder, "release"), SECOND)
        release = ["env", f"PYTHONPATH={home}", COMMAND]
        (file := Path(folder, "mine.py")).write_text(README_LEARNER)
        for work, words, target in [
            ("a warm bare run", [], 1 / 1.5),
            ("the README's learner", ["-l", f"{file}:Mine"], 1),
        ]:
            ours, before = (seconds(*it, "run", *words, repeats=3) for it in ([COMMAND], release))
            yield Row(work, ours, "the last release", before, target)
