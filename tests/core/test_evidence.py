"""`exact` and `proved` need a proof, and no doubt."""

import pytest

from mwu_arena.core.evidence import Doubt, Evidence, Proof


def test_what_was_only_found_is_not_conclusive():
    assert not Evidence().is_conclusive
    assert not Evidence(declared_traits=("memoryless",)).is_conclusive


@pytest.mark.parametrize("proof", Proof)
def test_any_doubt_undoes_a_proof_and_a_declared_trait_does_not(proof):
    evidence = Evidence(proof, declared_traits=("relative",))
    assert evidence.is_conclusive
    for doubt in Doubt:
        assert evidence.despite(doubt, False).is_conclusive
        assert not evidence.despite(doubt).is_conclusive
