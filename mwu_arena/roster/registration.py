"""Registers the environments with Gymnasium, without being the one to import it."""

import copy
import sys
from types import ModuleType
from typing import Any

ENVS = ("Advice", "Losses", "Adversary")


def register() -> None:
    """Register now if Gymnasium is loaded, and otherwise as soon as it has been."""
    if sys.modules.get("gymnasium"):
        _register_with(sys.modules["gymnasium"])
    else:
        sys.meta_path.insert(0, _AfterGymnasium())


def _register_with(gymnasium: ModuleType) -> None:
    for name in ENVS:
        if f"mwu_arena/{name}-v0" not in gymnasium.registry:
            gymnasium.register(
                f"mwu_arena/{name}-v0",
                entry_point=f"mwu_arena.envs:{name}Env",
                vector_entry_point=f"mwu_arena.envs:{name}VectorEnv",
                # The environments check their own calls, so these wrappers would only cost time.
                order_enforce=False,
                disable_env_checker=True,
            )


class _AfterGymnasium:
    """An import hook. It lets the other finders locate Gymnasium, and extends their loader."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "gymnasium":
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec: Any = next(filter(None, (it.find_spec(name, path, target) for it in others)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                _register_with(module)

            spec.loader = copy.copy(spec.loader)
            spec.loader.exec_module = execute_and_register
        return spec
