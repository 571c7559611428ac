from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from filelock import FileLock
from release import unpack_release


@pytest.fixture
def release(cache):
    """Gives a release's folder. That stays in pytest's cache, and with it all that it compiles."""
    home = cache.mkdir("releases")

    def unpacked(commit):
        with FileLock(home / "lock"), TemporaryDirectory(dir=home) as draft:
            if not (home / commit).exists():
                Path(unpack_release(Path(draft, commit), commit)).rename(home / commit)
        return home / commit

    return unpacked
