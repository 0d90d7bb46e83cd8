"""Published data sets, and how a recipe takes examples from them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from kinact_core.protocol.messages import IDLE
from kinact_core.recordings.labels import UNSURE
from kinact_models.store.config import Settings
from kinact_training.data.examples import Example
from kinact_training.data.published import converted, kinect_v1, kinect_v2
from kinact_training.data.published.action_spans import tightened

Split = Literal["train", "test"]
SetName = Literal[
    "intellirehabds",
    "wmft",
    "msraction3d",
    "nucla",
    "sbu",
    "utd_mhad",
    "utkinect",
    "uiprmd",
    "precog",
    "kard",
    "gait",
    "msrc12",
    "kindergator",
    "kimore",
    "cad60",
]
People = tuple[int | str, ...] | Literal["all"]

# Each takes the set's folder, a test of the person, and whether the examples are for training.
_READERS: dict[SetName, Callable[[Path, Callable[[str], bool], bool], Iterable[Example]]] = {
    "intellirehabds": kinect_v2.intellirehabds,
    "wmft": kinect_v2.wmft,
    "msraction3d": kinect_v1.msraction3d,
    "nucla": kinect_v1.nucla,
    "sbu": kinect_v1.sbu_actors,
    "utd_mhad": kinect_v1.utd_mhad,
    "utkinect": kinect_v1.utkinect,
    "uiprmd": converted.uiprmd,
    "precog": converted.data_folder,
    "kard": converted.data_folder,
    "gait": converted.data_folder,
    "msrc12": converted.msrc12,
    "kindergator": converted.data_folder,
    "kimore": converted.data_folder,
    "cad60": converted.data_folder,
}


class SetUse(Settings):
    """One set's part in a recipe."""

    train: People = "all"  # "all" is everyone but those of `test`
    test: People = ()
    labels: dict[str, str] | None = None  # from the set's to the model's; the others are idle
    skip: tuple[str, ...] = ()  # what is neither one of the actions nor safely idle
    idle_weight: int = Field(1, ge=1, le=100)  # how often its idle time is drawn
    take_weight: int = Field(1, ge=1, le=100)  # and its takes, beside those of the other sets
    tighten: bool = False  # in training, find each everyday action within its clip
    one_armed: tuple[str, ...] = ()  # tightened actions that are also taught with a single arm

    def examples(self, name: SetName, root: Path, split: Split) -> Iterator[Example]:
        """Those of the people of `split`, from the folder `root / name`."""
        if split == "test" and not self.test:
            return
        training = split == "train"
        wanted = self._is_trained_on if training else self._is_tested
        for example in _READERS[name](root / name, wanted, training):
            if example.label in self.skip or self._is_all_skipped(example):
                continue
            relabelled = self._relabelled(example, name)
            if self.tighten and training:
                yield from self._tightened(relabelled)
            else:
                yield relabelled

    def _is_all_skipped(self, recording: Example) -> bool:
        return bool(recording.spans) and all(span.label in self.skip for span in recording.spans)

    def _is_tested(self, person: str) -> bool:
        return _is_among(person, self.test)

    def _is_trained_on(self, person: str) -> bool:
        return _is_among(person, self.train) and not self._is_tested(person)

    def _relabelled(self, example: Example, name: SetName) -> Example:
        """With the model's labels, and with names that differ from those of other sets."""
        spans = [span._replace(label=self._label(span.label)) for span in example.spans]
        label = self._label(example.label) if example.label else IDLE
        return replace(
            example,
            name=f"{name}/{example.name}",
            spans=tuple(span for span in spans if span.label != IDLE),
            label=None if label == IDLE else label,
            person=f"{name}/{example.person}",
            idle_weight=self.idle_weight,
            take_weight=self.take_weight,
        )

    def _tightened(self, example: Example) -> list[Example]:
        versions = [tightened(example, one_armed=False)]
        if example.label in self.one_armed:
            versions.append(tightened(example, one_armed=True))
        return [version for version in versions if version]

    def _label(self, label: str) -> str:
        if label in self.skip:
            return UNSURE
        return label if self.labels is None else self.labels.get(label, IDLE)


def _is_among(person: str, people: People) -> bool:
    return people == "all" or person in map(str, people)
