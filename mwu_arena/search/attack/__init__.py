"""The adversary `attack`: methods that look for a learner's weak spot, with no proof.

Start with `planning`, which runs each method and judges what they propose.
"""
