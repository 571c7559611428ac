"""A `torch.nn.Module` as a policy, and what any policy may answer with."""

import sys
from collections.abc import Iterable
from hashlib import sha256
from typing import Any, Self

import numpy as np

from ...errors import InputError
from ...inspection.deep_copies import deep_copy
from ...inspection.describing import described
from ...inspection.generators import global_generators, reseed, restore, state_of
from ...inspection.reach import Reach
from .pipeline import Array
from .states import leaves, mapped, rebuilt


def is_torch(value: Any, kind: str) -> bool:
    """Whether it is a "Tensor", an "nn.Module" or the like. PyTorch is not imported for that."""
    found: Any = sys.modules.get("torch")
    for name in kind.split(".") if found else ():
        found = getattr(found, name)
    return found is not None and isinstance(value, found)


def as_numbers(answer: Any, likeliest: bool = False) -> Any:
    """A categorical distribution stands for its probabilities, and any other for its mean."""
    if type(answer) is np.ndarray:
        return answer
    if is_torch(answer, "Tensor"):
        return answer.numpy(force=True)
    if not is_torch(answer, "distributions.Distribution"):
        return answer
    if hasattr(type(answer), "logits"):
        return as_numbers(answer.mode if likeliest else answer.probs)
    return as_numbers(answer.mean)


class Module:
    """A snapshot of a module, on the CPU and in evaluation mode, which all matches share."""

    def __init__(self, module: Any) -> None:
        torch = sys.modules["torch"]
        if type(module).forward is torch.nn.Module.forward:
            raise InputError(
                f"{type(module).__name__} has no method forward; write one from a batch of "
                "observations to their actions, or pass a function that calls the module"
            )
        self.module = deep_copy(module).cpu().eval().requires_grad_(False)
        self.module.zero_grad()
        floats = (it.dtype for it in self.module.parameters() if it.is_floating_point())
        self._dtype = next(floats, torch.float32)
        self.generators = Reach(self.module).generators
        self.digest = sha256(described(self.module)[0]).hexdigest()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def _tensor(self, values: Any) -> Any:
        if values is None or is_torch(values, "Tensor"):
            return values
        tensor = sys.modules["torch"].as_tensor(values)
        return tensor.to(self._dtype) if tensor.is_floating_point() else tensor

    def __call__(self, seen: Array, *state: Any) -> Any:
        torch = sys.modules["torch"]
        given = torch.from_numpy(seen).to(self._dtype), *(mapped(self._tensor, it) for it in state)
        with torch.inference_mode():
            return self.module(*given)

    def row_by_row(self, seeds: Iterable[int], seen: Array, *state: Any) -> Any:
        """With a seed for each match, so that what it samples does not depend on the batch."""
        torch, generators = sys.modules["torch"], [*global_generators().values(), *self.generators]
        before, answers = list(map(state_of, generators)), []
        try:
            for index, seed in enumerate(seeds):
                for number, generator in enumerate(generators):
                    reseed(generator, (int(seed) + number) % 2**32)
                row = slice(index, index + 1)
                own = (mapped(lambda it, row=row: it[row], it) for it in state)  # type: ignore[misc]
                answers.append(self(seen[row], *own))
        finally:
            for generator, was in zip(generators, before, strict=True):
                restore(generator, was)
        columns = zip(*map(leaves, answers), strict=True)
        return rebuilt(answers[0], (torch.cat([*map(self._part, it)]) for it in columns))

    def _part(self, answer: Any) -> Any:
        return sys.modules["torch"].as_tensor(as_numbers(answer))
