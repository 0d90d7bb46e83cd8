"""The people and the repetitions that the parts share."""

import os
from functools import cache

from harness.form.alterations import correct_raises
from harness.scores import DATA, engine_of
from kinact_models.recognition.offline import detect
from kinact_training.data.folder import read_data_folder
from kinact_training.evaluation.measures import matches, overlapping
from kinact_training.recipe import load_recipe

SPLIT = os.environ.get("KINACT_SPLIT", "test")
ENGINE = engine_of("exercise")


@cache
def takes_of(name, split=SPLIT):
    if (name, split) == ("intellirehabds", "test"):
        return read_data_folder(DATA / "exercise_takes")
    examples = load_recipe("exercise").sets[name].examples(name, DATA, split)
    return [each for each in examples if each.spans and each.spans[0].label != "?"]


def is_healthy(example):
    return not example.name.rpartition("/")[2].startswith("2")


def measured(examples, engine=ENGINE, labels=None):
    """Each span, with the measures of the event of its label that overlaps it most, or None."""
    for example in examples:
        wanted = labels and labels(example)
        events = detect(engine, example.frames(), labels=wanted)["events"]
        found = {
            span: event["measures"]
            for event, span in [
                *overlapping(events, example.spans),
                *matches(events, example.spans),
            ]
            if event["label"] == span.label
        }
        yield from ((span, found.get(span)) for span in example.spans)


def own_labels(example):
    return {span.label for span in example.spans}


@cache
def healthy_raises():
    return list(correct_raises(filter(is_healthy, takes_of("intellirehabds"))))
