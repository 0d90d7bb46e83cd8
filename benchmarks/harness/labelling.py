"""Labelling takes with the studio's proposals, as a person who corrects each error would."""

import random
import shutil
from collections import Counter
from itertools import groupby
from pathlib import Path

import httpx

from kinact_core.recordings.labels import Span, labels_path, read_labels
from kinact_core.recordings.writing import label_line
from kinact_training.evaluation.measures import matches

FILES = 20


def prepare(takes: Path, folder: Path, seed: int) -> dict[str, list[Span]]:
    """Fills the folder with unlabelled takes, and one marked example of each action from others.

    An example is a random repetition that the set calls correct. Returns the takes' true spans.
    """
    draw = random.Random(seed)
    paths = sorted(takes.glob("*.jsonl"))
    draw.shuffle(paths)
    truth = {path: read_labels(labels_path(path)) for path in paths}
    candidates = [(path, span) for path in paths[FILES:] for span in truth[path] if span.correct]
    draw.shuffle(candidates)
    for path, span in {span.label: (path, span) for path, span in candidates}.values():
        example = shutil.copy(path, folder / f"example_{span.label}.jsonl")
        labels_path(example).write_text(label_line(None) + label_line(span))
    for path in paths[:FILES]:
        shutil.copy(path, folder)
    return {path.name: truth[path] for path in paths[:FILES]}


def label_all(api: httpx.Client, truth: dict[str, list[Span]], *, save: bool) -> Counter[str]:
    """With `save`, each corrected file gives examples for the next, as it does on the page.

    A drag is one click, and so is choosing an action or going on to the next file. Renaming a
    proposal is two, and so is rejecting one.
    """
    totals: Counter[str] = Counter()
    for name, spans in truth.items():
        proposed = [
            each | {"body": ""} for each in api.get("proposals", params={"name": name}).json()
        ]
        right = {span: proposal for proposal, span in matches(proposed, spans)}
        wrong = [each for each in proposed if each not in right.values()]
        missed = [span for span in spans if span not in right]
        misnamed = [span for span in missed if _is_covered(span, wrong)]
        totals.update(
            spans=len(spans),
            proposed=len(proposed),
            right=len(right),
            clicks=1 + 2 * len(wrong) + _to_draw([span for span in missed if span not in misnamed]),
            clicks_to_draw=1 + _to_draw(spans),
        )
        if save:
            rows = [right.get(span, span._asdict()) | {"body": None} for span in spans]
            api.post("labels", params={"name": name}, json={"add": rows}).raise_for_status()
    return totals


def _is_covered(span: Span, proposals: list[dict]) -> bool:
    return any(matches([each | {"label": span.label} for each in proposals], [span]))


def _to_draw(spans: list[Span]) -> int:
    return len(spans) + len(list(groupby(span.label for span in spans)))
