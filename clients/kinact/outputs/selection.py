"""Which actions are passed on: by their label, by where their person is, and by a cool-down."""

import math
from collections.abc import Collection
from typing import NamedTuple

from kinact_core.protocol.errors import BadRequest
from kinact_core.protocol.messages import Event, Prediction
from kinact_core.recordings.labels import label_key

_IN_VIEW_SECONDS = 0.5  # someone whose last prediction is older than the newest by this has gone


class Zone(NamedTuple):
    """A rectangle of the floor, in the sensor's metres: x is across, and z away from it."""

    x_from: float
    x_to: float
    z_from: float
    z_to: float

    @classmethod
    def parse(cls, text: str) -> "Zone":
        try:
            x_from, x_to, z_from, z_to = map(float, text.split(","))
            if x_from < x_to and z_from < z_to:
                return cls(x_from, x_to, z_from, z_to)
        except ValueError:
            pass
        raise BadRequest(
            f"zone: expected X_FROM,X_TO,Z_FROM,Z_TO in metres, each pair rising, such as "
            f"-0.5,0.5,1.5,3; got {text!r}"
        )

    def holds(self, x: float, z: float) -> bool:
        return self.x_from <= x <= self.x_to and self.z_from <= z <= self.z_to


class _Place(NamedTuple):
    t: float
    x: float
    z: float


class Selection:
    """With both `zone` and `nearest`, it keeps to the nearest of those in the zone."""

    def __init__(
        self,
        labels: Collection[str] | None = None,
        zone: Zone | None = None,
        nearest: bool = False,
        cooldown_seconds: float = 0.0,
    ) -> None:
        self._labels = None if labels is None else {label_key(label) for label in labels}
        self._zone = zone
        self._nearest = nearest
        self._cooldown_seconds = cooldown_seconds
        self._places: dict[int, _Place] = {}
        self._last_passed: dict[str, float] = {}

    def start_afresh(self) -> None:
        """A new run has its own people and its own clock."""
        self._places.clear()
        self._last_passed.clear()

    def see(self, prediction: Prediction) -> None:
        t, (x, _, z) = prediction["t"], prediction["position"]
        self._places = {
            person: place
            for person, place in self._places.items()
            if abs(t - place.t) <= _IN_VIEW_SECONDS
        }
        self._places[prediction["person"]] = _Place(t, x, z)

    def waits_for_place(self, person: int) -> bool:
        """The events of someone who has just been found come before their first prediction."""
        return (self._nearest or self._zone is not None) and person not in self._places

    def takes(self, decided: Event) -> bool:
        """Ask once for each action, since one that is taken starts its label's cool-down."""
        label, t = decided["label"], decided["decided_at"]
        if self._labels is not None and label_key(label) not in self._labels:
            return False
        if 0 <= t - self._last_passed.get(label, -math.inf) < self._cooldown_seconds:
            return False
        if not self._is_in_place(decided["person"]):
            return False
        self._last_passed[label] = t
        return True

    def _is_in_place(self, person: int) -> bool:
        distances = {
            number: math.hypot(x, z)
            for number, (_, x, z) in self._places.items()
            if self._zone is None or self._zone.holds(x, z)
        }
        if self._nearest:
            return person in distances and distances[person] == min(distances.values())
        return self._zone is None or person in distances
