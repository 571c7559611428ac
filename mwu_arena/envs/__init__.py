"""The games as reinforcement-learning environments.

Start with `core`, which cuts the engine's round where an agent acts, and `learner_seat`. `single`
and `vector` are the Gymnasium environments, and `policies` turns policies into players and back.

`mwu_arena.envs.two_player` (PettingZoo) and `mwu_arena.envs.sb3` each need their extra.
"""

from . import copies
from .observations import Layout
from .policies.adversary import PolicyAdversary
from .policies.best_response import BestResponse
from .policies.learner import PolicyLearner
from .policies.learner_policy import LearnerPolicy
from .single import AdversaryEnv, AdviceEnv, LossesEnv
from .vector import AdversaryVectorEnv, AdviceVectorEnv, LossesVectorEnv

copies.let_sync_envs_disclose()

__all__ = [
    "AdversaryEnv",
    "AdversaryVectorEnv",
    "AdviceEnv",
    "AdviceVectorEnv",
    "BestResponse",
    "Layout",
    "LearnerPolicy",
    "LossesEnv",
    "LossesVectorEnv",
    "PolicyAdversary",
    "PolicyLearner",
]
