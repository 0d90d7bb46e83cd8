"""What `labels` gains in small movements, and costs in false events."""

from functools import partial

from harness.conditions import changed_by
from harness.form.alterations import small
from harness.form.takes import (
    ENGINE,
    SPLIT,
    healthy_raises,
    is_healthy,
    own_labels,
    takes_of,
)
from harness.scores import DATA, daily_life, show
from kinact_models.recognition.offline import detect
from kinact_training.evaluation.measures import Tally
from kinact_training.recipe import load_recipe


def prescribed():
    """With each recording's own labels asked for, against none."""
    takes = takes_of("intellirehabds")
    sets = {
        f"raised to {peak}": list(changed_by(partial(small, peak=peak), healthy_raises()))
        for peak in (49, 35, 28)
    }
    sets["patients"] = [each for each in takes if not is_healthy(each)]
    sets["everyone"], sets["uiprmd"] = takes, takes_of("uiprmd")
    for name, examples in sets.items():
        for way, labels in {"any": lambda _: None, "prescribed": own_labels}.items():
            total = Tally()
            for each in examples:
                total.add(
                    detect(ENGINE, each.frames(), labels=labels(each))["events"], each.spans, 0
                )
            show(
                f"{name}, {way}",
                {key: total.measures()[key] for key in ("hits", "event_f1", "exact_counts")},
            )

    actions = ENGINE.model.config.labels[1:]
    idle = list(load_recipe("exercise").sets["wmft"].examples("wmft", DATA, SPLIT))
    for name, examples in {"wmft": idle, "cad60": daily_life() if SPLIT == "test" else []}.items():
        recordings = [list(each.frames()) for each in examples]
        minutes = sum(frames[-1].t - frames[0].t for frames in recordings) / 60
        if minutes:
            events = sum(len(detect(ENGINE, frames)["events"]) for frames in recordings)
            asked = sum(
                len(detect(ENGINE, frames, labels=[label])["events"])
                for frames in recordings
                for label in actions
            )
            show(
                f"{name}, false events a minute",
                {
                    "any": events / minutes / len(actions),
                    "prescribed": asked / minutes / len(actions),
                },
            )
