"""The seat of a player with `batched = True`: one call in Python makes a move in many matches.

What the player changes on `self` is kept in slots between calls, so that any set of lanes can form
a batch and a search can save and load them.
"""

import copy
import dis
import math
from collections.abc import Callable, Collection, Mapping
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiled.bytecode import is_built_in, mentions, stores, users_code, users_functions
from ...compiled.diagnosis import brief
from ...compiled.memory import Memory, Slot
from ...compiled.program import ReadOnly, Step, Value
from ...core.game import Game
from ...core.state import FIELDS, not_visible
from ...errors import PlayerError
from ...inspection.profile import Knowledge
from ...inspection.starting import has_drawn
from ...inspection.trial_game import trial_game
from .base import PlayerSeat, put
from .holdings import WITHOUT_VALUES, Attribute, Form, Lanes, Shape, Watch, form_of, kind_of

Ask = partial[Any]  # has a player make a move in some lanes
_FEW, _MORE = 11, 13  # matches in trial games; few sizes of arrays are these by chance
_NETWORK_ROUNDING = 1e-4  # float32 results vary with the batch
_MOST_SHAPES = 4  # an array that takes more in a trial game is one that grows


class BatchView:
    """The fields of a `View` with the matches on a first axis."""

    def __init__(self, game: Game, read: Callable[[str], NDArray[Any]], matches: int) -> None:
        self.experts, self.symbols, self.rounds = game.experts, game.symbols, game.rounds
        self.sleepy, self.delay, self.matches, self._read = game.sleepy, game.delay, matches, read

    def __getattr__(self, name: str) -> Any:
        try:
            return self._read(name).astype(FIELDS[name].kind, order="C")
        except KeyError:
            raise not_visible(name) from None


class BatchGenerator:
    """Draws row i of an array from match i's own generator, so no match depends on its batch."""

    def __init__(self, generators: list[np.random.Generator]) -> None:
        self._generators = generators

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(self._draw, getattr(np.random.Generator, name))

    def _draw(self, method: Callable[..., Any], *given: Any, size: Any = None, **named: Any) -> Any:
        if size is None and given:
            *given, size = given  # type: ignore[assignment]
        matches, *shape = np.atleast_1d(size)
        if matches != len(self._generators):
            raise ValueError("give self.rng a size whose first entry is the number of matches")
        return np.array(
            [method(it, *given, size=shape or None, **named) for it in self._generators]
        )


class _Unkept(Exception):
    """A move has left something in the attribute `args[0]` that no slot can hold."""


class BatchedSeat(PlayerSeat):
    """If the moves change what slots cannot hold, such as a list, it has to play `apart`: each
    match then has a player of its own, for which it is a batch of one."""

    compiled = False

    def sit(self, game: Game, memory: Memory) -> None:
        super().sit(game, memory)
        player = self.player
        if has_drawn(player, 0):
            raise PlayerError(f"{self}: start serves all matches, so draw from self.rng in a move")
        code = users_code(type(player), ("start", "__init__"))
        if mentions(code, {"rng"}) or vars(player).get("uses_coins"):
            self.copies = [player] * memory.lanes  # for their generators
        self.as_started = {name: it for name, it in vars(player).items() if name != "rng"}
        self.state: dict[str, Attribute] = {}
        self._per_match: dict[tuple[Any, ...], bool] = {}  # of the shapes that may be either
        functions = users_functions(code)
        constants = (it for function in functions for it in function.__code__.co_consts)
        self._texts = sorted({it for it in constants if type(it) is str})  # kept by their index
        names = self._may_change(functions)
        try:
            shapes, self.apart = self._shapes(names), False
        except _Unkept:
            shapes, self.apart, self.copies = {}, True, [player] * memory.lanes
        for name, seen in shapes.items():
            known = list(dict.fromkeys([*seen, (), (1,), (game.experts,)]))
            values = memory.slot(rows=max(map(math.prod, known)))
            self.state[name] = Attribute(memory.slot(), values, known)
            self.slots |= {name: values, f"form of {name}": self.state[name].form}
        self._watch = self._watch_over(player, self.state)
        if not self.apart and self.profile.draws is Knowledge.UNKNOWN:
            self._require_separate_matches()

    def _require_separate_matches(self) -> None:
        """A match must go the same beside other matches as beside copies of itself."""
        beside_others, beside_copies = self.started(0), self.started(0)
        for move, fields in trial_game(self, _FEW):
            alike = {name: it[[0] * _FEW] for name, it in fields.items()}
            answers = [
                getattr(player, self.moves[move])(BatchView(self.game, seen.__getitem__, _FEW))
                for player, seen in ((beside_others, fields), (beside_copies, alike))
            ]
            if not _same_first_row(move, *answers):
                raise PlayerError(
                    f"{self}: in a trial game, what {move} gave in one match depended on the other "
                    "matches; give each sum, mean or extreme an axis, as in max(axis=-1)"
                )

    def _starting(self, start: Callable[[], Any]) -> Any:
        try:
            return super()._starting(start)
        except PlayerError as error:
            if getattr(error.__cause__, "name", None) != "matches":
                raise
            raise PlayerError(
                f"{self}: start serves batches of every size, so it has no game.matches; set up "
                "one match's state, such as np.zeros(game.experts), and broadcast it in a move"
            ) from error.__cause__

    def _may_change(self, functions: list[Any]) -> set[str]:
        """The attributes that a move assigns, or could change in place, in however late a round."""
        steps = [step for it in functions for step in dis.get_instructions(it)]
        in_place = any(it.opname in ("STORE_SUBSCR", "STORE_SLICE") for it in steps) or any(
            it.opname == "BINARY_OP" and it.argrepr.endswith("=") for it in steps
        )
        arrays = {
            name
            for name, it in self.as_started.items()
            if kind_of(it) == "torch" or (kind_of(it) == "numpy" and it.flags.writeable)
            if in_place or math.prod(it.shape) <= self.game.experts
        }
        return arrays | dict(stores(functions)).keys()

    def _watch_over(self, player: Any, kept: Collection[str]) -> Watch:
        """Over all that the matches share. Our own players keep a model's state in an array."""
        held = {} if is_built_in(type(player)) else vars(player)
        return Watch(
            {k: it for k, it in held.items() if k != "rng" and (k not in kept or not kind_of(it))}
        )

    def _shapes(self, names: set[str]) -> dict[str, list[Shape]]:
        """The attributes to keep, and the shapes that each has in one match of a trial game."""
        # An axis is that of the matches if it follows their number.
        few, many = (self._shapes_in_trial(matches, names) for matches in (_FEW, _MORE))
        shapes: dict[str, list[Shape]] = {name: [] for name in sorted({*names, *few, *many})}
        for name, seen in few.items():
            for shape in seen:
                per_match = shape[:1] == (_FEW,) and (_MORE, *shape[1:]) in many.get(name, ())
                shapes[name].append(shape[per_match:])
                if not per_match and shape not in many.get(name, ()):
                    raise _Unkept(name)
            if len(seen) > _MOST_SHAPES:
                raise _Unkept(name)
        return shapes

    def _shapes_in_trial(self, matches: int, names: set[str]) -> dict[str, list[Shape]]:
        """The shapes that a short game gives to these attributes, and to others that it sets."""
        player = self.started(0)
        player.rng = BatchGenerator([np.random.default_rng(0)] * matches)
        first, watch = dict(vars(player)), self._watch_over(player, names)
        shapes: dict[str, dict[Shape, None]] = {}
        for move, fields in trial_game(self, matches):
            try:
                getattr(player, self.moves[move])(BatchView(self.game, fields.__getitem__, matches))
            except Exception as error:
                self.require_told(error)
                cause = f"{move} raised {brief(error)}"
                raise PlayerError(
                    f"{self}, in a trial game of {matches} matches: {cause}"
                ) from error
            held = vars(player)
            changed = {k: it for k, it in held.items() if it is not first.get(k)}
            arrays = {k: it for k, it in held.items() if k in names and kind_of(it)} | changed
            _aliases(arrays)
            for name, value in arrays.items():
                if not (value is None or kind_of(value) or self._is_text(value)):
                    raise _Unkept(name)
                shapes.setdefault(name, {})[tuple(np.shape(value))] = None
        if culprit := watch.changed():
            raise _Unkept(culprit)
        return {name: list(it) for name, it in shapes.items()}

    def _is_text(self, value: Any) -> bool:
        return type(value) is str and value in self._texts

    def steps(self, move: str, sees: Mapping[str, Value], out: Slot | None = None) -> list[Step]:
        slots = {name: it.slot for name, it in sees.items() if isinstance(it, ReadOnly)}
        play = partial(self._play, move, slots, out)
        if self.starter.reseeds:
            play = partial(self.starter.reseeded, 0, play)
        return [self.in_python(move, play)]

    def _play(self, move: str, slots: dict[str, Slot], out: Slot | None) -> None:
        for lanes in self._batches(np.flatnonzero(slots["round"].values < self.horizon)):
            ask = partial(self._ask, move, slots)
            try:
                answer = self._ask_apart(ask, lanes) if self.apart else self._ask_all(ask, lanes)
            except _Unkept as error:
                (name,) = error.args
                place = dict(stores([type(self.player)])).get(name)
                what = f"self.{name} ({place})" if place else f"self.{name}"
                raise PlayerError(
                    f"{self._place(lanes[0])}: {move} changed {what}, which batched matches "
                    "cannot keep apart; use a number or an array of its own and of fixed size, "
                    "or remove batched = True"
                ) from None
            if out is not None:
                moves = np.empty(
                    (len(lanes),) if move == "reveal" else (len(lanes), len(out.values))
                )
                try:
                    put(moves, answer)
                except ValueError as error:
                    raise self.illegal(move, str(error), lanes[0]) from None
                out.values[:, lanes] = moves.T

    def _batches(self, lanes: Lanes) -> list[Lanes]:
        """Matches share a call if they agree on all the state that is not kept for each."""
        if self.apart or len(lanes) < 2:
            return list(lanes[:, None])
        if not self.state:
            return [lanes]
        common = []
        for it in self.state.values():
            common.append(forms := it.form.values.take(lanes)[None])
            numbers = forms[0, :1] if (forms == forms[0, 0]).all() else np.unique(forms)
            if shared := [number for number in numbers if not form_of(number).per_match]:
                values = it.values.values.take(lanes, axis=1)
                common.append(
                    values if len(numbers) == 1 else np.where(np.isin(forms, shared), values, 0.0)
                )
        words = np.concatenate(common).view(np.uint64) if common else np.zeros((0, len(lanes)))
        if (words == words[:, :1]).all():
            return [lanes]
        groups = np.unique(words, axis=1, return_inverse=True)[1].ravel()
        return [lanes[groups == group] for group in range(groups.max() + 1)]

    def _ask(self, move: str, slots: dict[str, Slot], player: Any, lanes: Lanes) -> Any:
        def read(name: str) -> NDArray[Any]:
            self.profile.reads.add((move, name))
            return slots[name].values.take(lanes, axis=-1).T

        try:
            return getattr(player, self.moves[move])(BatchView(self.game, read, len(lanes)))
        except (Exception, SystemExit) as error:
            raise self.raised(move, error, lanes[0]) from error

    def _ask_apart(self, ask: Ask, lanes: Lanes) -> Any:
        player = self.copies[lanes[0]]
        coins, player.rng = player.rng, BatchGenerator([player.rng])
        try:
            return ask(player, lanes)
        finally:
            player.rng = coins

    def _ask_all(self, ask: Ask, lanes: Lanes) -> Any:
        player = self._loaded(lanes)
        if self.copies:
            player.rng = BatchGenerator([self.copies[lane].rng for lane in lanes])
        answer, held = ask(player, lanes), vars(player)
        for name in held.keys() - self.state.keys() - {"rng"}:
            if held[name] is not self.as_started.get(name):
                raise _Unkept(name)
        if culprit := self._watch.changed():
            raise _Unkept(culprit)
        if not self.state:
            return answer
        aliases = _aliases({name: held[name] for name in self.state if name in held})
        forms = {name: self._form(name, held, aliases, ask, lanes) for name in self.state}
        for (name, it), form in zip(self.state.items(), forms.values(), strict=True):
            if it.form.values[lanes[0]] != (number := form.number):
                it.form.values[lanes], it.values.values[:, lanes] = number, 0.0
            if form.kind not in WITHOUT_VALUES:
                it.save(form, np.asarray(held[name]), lanes)
        return answer

    def _loaded(self, lanes: Lanes) -> Any:
        """The player as it stands in these lanes."""
        player, names = copy.copy(self.player), list(self.state)
        held = vars(player)
        copies: dict[int, Any] = {}  # so that one array stays one
        for name, it in self.state.items():
            form = form_of(it.form.values[lanes[0]])
            if form.kind == "unset":
                held.pop(name, None)
            elif form.kind == "None":
                held[name] = None
            elif form.kind == "text":
                held[name] = self._texts[form.which]
            elif form.kind == "alias":
                held[name] = held[names[form.which]]
            elif form.kind != "as started":
                held[name] = it.load(form, lanes)
            elif kind_of(held.get(name)):
                held[name] = copy.deepcopy(held[name], copies)
        return player

    def _form(
        self, name: str, held: dict[str, Any], aliases: dict[str, str], ask: Ask, lanes: Lanes
    ) -> Form:
        if name not in held:
            return Form("unset" if name in self.as_started else "as started")
        if name in aliases:
            return Form("alias", which=list(self.state).index(aliases[name]))
        if not (kind := kind_of(value := held[name])):
            if name in self.as_started and value is self.as_started[name]:
                return Form("as started")
            if value is None:
                return Form("None")
            if self._is_text(value):
                return Form("text", which=self._texts.index(value))
            raise _Unkept(name)
        array, shapes = np.asarray(value), self.state[name].shapes
        per_match = array.shape[:1] == (len(lanes),) and array.shape[1:] in shapes
        if per_match and array.shape in shapes:
            # From the same forms, a move gives an attribute of this shape the same meaning.
            before = (it.form.values[lanes[0]] for it in self.state.values())
            case = (ask.args[0], name, array.shape, *before)
            if case not in self._per_match:
                self._per_match[case] = self._follows_the_matches(name, array.shape, ask, lanes)
            per_match = self._per_match[case]
        if array.shape[per_match:] not in shapes:
            raise _Unkept(name)
        return Form(kind, array.dtype, per_match, shapes.index(array.shape[per_match:]))

    def _follows_the_matches(self, name: str, shape: Shape, ask: Ask, lanes: Lanes) -> bool:
        """Whether the first axis grows when the move is made again with one match more."""
        more = np.append(lanes, lanes[0])
        player = self._loaded(more)
        player.rng = BatchGenerator(
            [copy.deepcopy(self.copies[it].rng) for it in more] if self.copies else []
        )
        ask(player, more)
        return tuple(np.shape(vars(player).get(name))) != shape

    def players(self) -> list[Any]:
        return self.copies if self.apart else []


def _same_first_row(move: str, *answers: Any) -> bool:
    try:
        one, other = (np.asarray(it, float)[0] for it in answers)
    except (TypeError, ValueError, IndexError, RuntimeError):  # play refuses it with the cause
        return True
    with np.errstate(all="ignore"):
        if move == "weigh":  # only ratios matter
            one, other = one / one.sum(), other / other.sum()
        return not (abs(one - other) > _NETWORK_ROUNDING).any()


def _aliases(held: dict[str, Any]) -> dict[str, str]:
    """For each array that is the very one of an earlier attribute, that attribute."""
    arrays = {k: it for k, it in held.items() if kind_of(it) in ("numpy", "torch")}
    aliases: dict[str, str] = {}
    for (first, one), (name, other) in combinations(arrays.items(), 2):
        if one is other:
            aliases.setdefault(name, first)
        elif np.shares_memory(np.asarray(one), np.asarray(other)):
            raise _Unkept(name)
    return aliases
