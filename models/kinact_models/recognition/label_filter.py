"""Only some of a model's actions. The others are still told apart, and then pass for idle.

The wanted ones are expected, so less evidence is enough for them.
"""

import math
from collections.abc import Iterable, Sequence

from kinact_core.protocol.errors import BadRequest
from kinact_core.recordings.labels import label_key
from kinact_models.network.reading import Reading
from kinact_models.store.model_file import Model

Labels = str | Iterable[str] | None  # each item may name several, with commas between


class LabelFilter:
    """With None for `wanted`, it lets every action through."""

    def __init__(self, model: Model, wanted: Labels) -> None:
        actions = range(1, len(model.config.labels))
        kept = set(actions) if wanted is None else _indices(model, wanted)
        self._others = [action for action in actions if action not in kept]
        # The whole chance of an action falls to the wanted ones: 1 of 20 is 20 times as likely as
        # it was. Someone may still do another, so the others rise too, though much less.
        lift = len(actions) / len(kept)
        self._priors = [1.0, *(lift if action in kept else math.cbrt(lift) for action in actions)]

    def expecting(self, reading: Reading) -> Reading:
        """The reading, for someone who is expected to do the wanted actions."""
        if not self._others:
            return reading
        weighed = [p * prior for p, prior in zip(reading.probabilities, self._priors, strict=True)]
        total = sum(weighed)
        return Reading([each / total for each in weighed], reading.progress)

    def keeps(self, label: int) -> bool:
        return label not in self._others

    def scores(self, of_every_label: Sequence[float]) -> list[float]:
        """Idle gets the scores of the other actions."""
        scores = list(of_every_label)
        for other in self._others:
            scores[0] += scores[other]
            scores[other] = 0.0
        return scores


def _indices(model: Model, wanted: str | Iterable[str]) -> set[int]:
    actions = model.config.labels[1:]
    index_of = {label_key(label): index for index, label in enumerate(actions, start=1)}
    names = []
    for item in [wanted] if isinstance(wanted, str) else wanted:
        is_one_label = label_key(item) in index_of  # which may have a comma in it
        names += [item] if is_one_label else [name for name in item.split(",") if name.strip()]
    unknown = [name.strip() for name in names if label_key(name) not in index_of]
    if unknown or not names:
        got = repr(unknown[0]) if unknown else "none"
        raise BadRequest(
            f"labels: expected actions of {model.name!r}, got {got}; it has {', '.join(actions)}"
        )
    return {index_of[label_key(name)] for name in names}
