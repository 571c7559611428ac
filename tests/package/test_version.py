"""The release has one number, wherever it is written."""

import re
from pathlib import Path

from mwu_arena import __version__

ROOT = Path(__file__).parents[2]


def test_the_citation_names_this_release_and_no_person():
    citation = (ROOT / "CITATION.cff").read_text("utf-8")
    fields = dict(re.findall(r"^([\w-]+): ?(.*)$", citation, re.M))
    assert fields.keys() >= {"authors", "cff-version", "message", "title"}  # as CFF requires
    assert (fields["cff-version"], fields["version"]) == ("1.2.0", __version__)
    assert re.findall(r"^ +(?:- )?([\w-]+):", citation, re.M) == ["name"]  # one entity


def test_the_changelog_begins_with_this_release():
    releases = re.findall(r"^## (\d.*)$", (ROOT / "CHANGELOG.md").read_text("utf-8"), re.M)
    assert releases[0] == __version__ and releases[-2:] == ["0.2.0", "0.1.0"]
