"""Changing a hash here is a deliberate act: say in the commit why a search plays otherwise."""

import json

SIGNATURE = {"classic": "15415222", "learned": "7abfc348", "mcts": "dc1d9c50"}


def test_the_searches_keep_their_signature(tafl):
    printed = json.loads(tafl("bench", "--signature", "--json").out)
    assert printed["searches"] == SIGNATURE
    assert printed["signature"] == "-".join(SIGNATURE.values())
