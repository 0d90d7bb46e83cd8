"""What each label becomes in a mirror."""

import re
from collections.abc import Collection

from kinact_core.labels import label_key
from kinact_core.messages import IDLE

_OTHER = {"left": "right", "right": "left"}


def mirrored_labels(actions: Collection[str], mirror_all: bool) -> dict[str, str]:
    """Only for the labels where that is known: left and right pairs, unless `mirror_all`."""
    by_key, mirrored = {label_key(label): label for label in actions}, {}
    for key, label in by_key.items():
        words = re.sub(r"(?<![a-z])(left|right)(?![a-z])", lambda side: _OTHER[side[0]], key)
        joined = re.sub(r"^(left|right)|(left|right)$", lambda side: _OTHER[side[0]], key)
        if other := next((k for k in (words, joined) if k != key and k in by_key), None):
            mirrored[label] = by_key[other]
        elif mirror_all and words == key:
            mirrored[label] = label
    if len(mirrored) == len(actions):  # or the mirror image of some idle stretch may be an action
        mirrored[IDLE] = IDLE
    return mirrored
