"""Results mix only if they were played by the same rules, in a folder as on a cluster."""

# Raise it with any change to a bit of a seeded result. tests/released/ fails until you do.
RULES_VERSION = 1
