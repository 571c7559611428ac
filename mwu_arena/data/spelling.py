"""What a cell means: nothing, a number or a symbol."""

import re
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

Symbol = float | str

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "<na>")
TRUTH_VALUES = {"no": 0.0, "false": 0.0, "yes": 1.0, "true": 1.0}
MINUS = "\N{MINUS SIGN}"
SPACES = " \t\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"


@dataclass(frozen=True)
class Notation:
    """A way to write numbers. Python and DuckDB both use its patterns."""

    mark: str
    grouping: str

    @cached_property
    def pattern(self) -> str:
        whole = f"[1-9][0-9]{{0,2}}({self.grouping}[0-9]{{3}})+|[0-9]*"
        return f"[-+{MINUS}]?({whole})([{self.mark}][0-9]*)?([eE][-+]?[0-9]+)?"

    def number(self, cell: str) -> float | None:
        text = cell.strip(SPACES)
        if re.fullmatch(self.pattern, text) or text.lstrip("+-").lower() in ("inf", "infinity"):
            plain = re.sub(self.grouping, "", text).replace(self.mark, ".").replace(MINUS, "-")
            with suppress(ValueError):  # signs and marks without a digit
                return float(plain)
        return None

    def symbol(self, cell: str) -> Symbol | None:
        """The cell's number, else its text without case or spaces; None if it is missing."""
        number = self.number(cell)
        if number is not None:
            return number + 0.0
        return None if (text := folded(cell)) in MISSING else text

    def plain(self, text: str) -> str:
        """SQL that respells a number as DuckDB reads it."""
        ungrouped = f"regexp_replace({text}, '{self.grouping}', '', 'g')"
        return f"replace(replace({ungrouped}, '{self.mark}', '.'), '{MINUS}', '-')"

    def sql(self, column: str) -> str:
        """A text column as doubles: NaN where it is missing, and infinite where it is no number."""
        text = f"trim({column}, '{SPACES}')"
        pointed = self.plain(text)
        swapped = f"if(contains({column}, '.'), null, replace({column}, ',', '.'))"
        return f"""coalesce(
            try_cast({column if self.mark == "." else swapped} as double),
            case when {column} is null or lower({text}) in {MISSING} then 'nan'::double
                 when lower({text}) in {tuple(TRUTH_VALUES)}
                     then (lower({text}) in ('yes', 'true'))::double
                 when regexp_full_match({text}, '{self.pattern}') then try_cast({pointed} as double)
            end, 'inf'::double)"""


NOTATIONS = {"point": Notation(".", f"[,{SPACES}]"), "comma": Notation(",", f"[.{SPACES}]")}


def folded(text: str) -> str:
    """Text as it is compared: without letter case, extra spaces or Unicode's variant forms."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def merge_truth_values(symbols: Collection[Symbol]) -> dict[Symbol, Symbol]:
    """Each symbol as itself, except that yes, true and 1 are one symbol in a two-valued table."""
    merged = {it: TRUTH_VALUES.get(it, it) if isinstance(it, str) else it for it in symbols}
    return merged if set(merged.values()) <= {0.0, 1.0} else {it: it for it in symbols}


def is_date(cell: str) -> bool:
    month = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
    numeric = r"\d{1,4}([-/.])\d\d?\1(\d\d|\d{4}|\d)\b|\d{4}[-/ ]?[qwm]\d|\d{4}[-/]\d|\d:\d\d"
    return bool(re.search(rf"{numeric}|\d\W*{month}|\b{month}\W*\d", cell.lower()))


def is_decorated_number(cell: str) -> bool:
    """Such as 12%, $5, (3.5) or 7 kW: meant as a number, but not safe to read as one."""
    return not is_date(cell) and bool(re.fullmatch(r"\W*\d[\d.,'\s]*(\W*|\s\w{1,4})", cell.strip()))
