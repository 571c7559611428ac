"""Writes each output whole or not at all, and never over a file of another kind."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from numpy.lib.npyio import DataSource

from .. import __version__
from ..errors import InputError

FilePath = str | os.PathLike[str]

CREATOR = f"mwu-arena {__version__}"


@dataclass(frozen=True)
class Output:
    """A kind of file that we write. Every such file begins with a match of `opening`."""

    name: str
    suffix: str
    opening: bytes
    description: "Output | None" = None
    """The file that goes beside it, and says what it is."""

    def check(self, path: FilePath) -> Path:
        """The full path, if this output may be written there."""
        target = Path(path).expanduser().resolve()
        if not target.parent.is_dir() or (target.exists() and not target.is_file()):
            raise InputError(
                f"cannot write {self.name} to {path}; name a file in an existing folder"
            )
        if not os.access(target.parent, os.W_OK | os.X_OK):
            raise InputError(
                f"cannot write {self.name} to {path}; name a folder that you may write in"
            )
        if target.exists() and not self._is_at(target):
            raise InputError(
                f"{path} exists and is not {self.name}, so it is left alone; name another file"
            )
        if self.description:
            self.description.check(self.description.beside(path))
        return target

    def beside(self, path: FilePath) -> str:
        return os.fspath(path) + self.suffix

    def _is_at(self, target: Path) -> bool:
        if target.stat().st_size == 0:  # as `mktemp` leaves it
            return target.suffix in (self.suffix, "") or target.name.startswith("tmp")
        with suppress(OSError, EOFError), DataSource().open(str(target), "rb") as stream:
            return bool(re.match(self.opening, stream.read(4096), re.S))
        return False

    @contextmanager
    def draft(self, path: FilePath) -> Iterator[Path]:
        """A file to write, which takes the place of `path` in one step when the block ends."""
        target = self.check(path)
        draft = target.with_name(f".{uuid4().hex}{target.suffix}")  # a suffix may mean compression
        try:
            yield draft
            with draft.open("rb+") as stream:
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), str(path)) from None
        finally:
            draft.unlink(missing_ok=True)

    def write(self, path: FilePath, text: str) -> None:
        with self.draft(path) as draft:
            draft.write_bytes(text.encode())


# A comment or a column in the witness itself would reach the numbers that pandas or NumPy read.
DESCRIPTION = Output("a witness's description", ".json", rb'\{\s*"version": "[^"]*",\s*"sha256"')
WITNESS = Output("a witness", ".csv", rb"expert_1[,\r\n]", DESCRIPTION)
ROUNDS = Output("a replay's table of rounds", ".csv", rb"learner,row,")
MATCHES = Output("a table of matches", ".csv", rb'"learner","adversary",')
LATEX = Output("a table of verdicts", ".tex", rb"% Needs \\usepackage\{booktabs\}")
PAGE = Output("a report", ".html", rb"\s*<!doctype html>.*<title>Tournament report</title>")
CERTIFICATE = Output("a certificate", ".json", rb'\s*\{\s*"certificate": ?"mwu-arena"')
PICTURE = Output("a plot", ".png", rb"\x89PNG.*Matplotlib|%PDF-.{,80}Catalog|<\?xml.*Matplotlib")
