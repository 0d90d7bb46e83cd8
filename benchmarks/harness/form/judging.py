"""Quality and faults against the data sets' marks, and on altered raises."""

import csv
from collections import defaultdict

import numpy as np
from scipy.stats import pearsonr, spearmanr

from harness import teaching
from harness.conditions import CONDITIONS, changed_by
from harness.form.alterations import ALTERATIONS
from harness.form.takes import (
    ENGINE,
    healthy_raises,
    is_healthy,
    measured,
    own_labels,
    takes_of,
)
from harness.scores import DATA, KEPT, engine_of, examples_of, show
from harness.shipped import KIMORE
from kinact_core.recordings.writing import write_frames
from kinact_models.form.judging import Judge
from kinact_models.form.repetition import Repetition
from kinact_training.data.segments import cut_segments
from kinact_training.evaluation.measures import auroc
from kinact_training.form.takes import traced_takes

TEACHERS = {"intellirehabds": ("301", "305", "307"), "uiprmd": ("s01", "s02", "s03")}
TAUGHT_TAKES = 5


def quality_scores(pairs):
    pairs = list(pairs)
    judged = [
        (span.correct, measures["quality"])
        for span, measures in pairs
        if measures and measures["quality"] is not None
    ]
    marks, qualities = np.array(judged, float).T
    good, bad = qualities[marks == 1], qualities[marks == 0]
    return {
        "auroc": auroc(good, bad),
        "median of correct": np.median(good),
        "of incorrect": np.median(bad),
        "correct judged": len(good) / sum(span.correct for span, _ in pairs),
        "incorrect judged": len(bad) / sum(not span.correct for span, _ in pairs),
    }


def on_spans(model, examples):
    """Of every labelled repetition, whether or not it gives an event."""
    takes, qualities = (
        traced_takes(cut_segments(examples), model, mirror_all=True),
        defaultdict(list),
    )
    for label in takes.keys() & model.config.form.keys():
        form = model.config.form[label]
        judge = Judge(form)
        for take in takes[label]:
            if repetition := Repetition.of(
                take.trace, model.config.rate_hz, form.angle, form.rises
            ):
                statistics = repetition.statistics()
                if (own := judge.quality(statistics, len(judge.faults(statistics)))) is not None:
                    qualities[take.correct].append(own)
    return {"auroc on spans": auroc(np.array(qualities[True]), np.array(qualities[False]))}


def quality():
    for name in TEACHERS:
        show(
            f"quality, {name}",
            quality_scores(measured(takes_of(name))) | on_spans(ENGINE.model, takes_of(name)),
        )
    for name in "turned +45", "tilted +15", "child", "displaced joints", "no legs":
        pairs = measured(changed_by(CONDITIONS[name], takes_of("intellirehabds")))
        show(f"  {name}", quality_scores(pairs))


def taught():
    """One person's first five correct takes of each exercise are taught, and others are judged."""
    for name, teachers in TEACHERS.items():
        rows = []
        for teacher in teachers:
            engine = taught_engine(name, teacher)
            others = [
                each
                for each in takes_of(name)
                if own_labels(each) <= set(engine.model.config.labels)
            ]
            rows.append(
                quality_scores(measured(others, engine)) | on_spans(engine.model, takes_of(name))
            )
            show(f"taught by {teacher}", rows[-1])
        show(f"taught, {name}, mean", {key: np.mean([row[key] for row in rows]) for key in rows[0]})


def taught_engine(name, teacher):
    folder = KEPT / f"five_takes_{teacher}"
    if folder.with_suffix(".safetensors").exists():
        return engine_of(folder.with_suffix(".safetensors"))
    clips = defaultdict(list)
    for example in takes_of(name, "train"):
        if example.person.endswith(teacher):
            frames = list(example.frames())
            for start, end, label, _, correct in example.spans:
                if correct:
                    clips[label].append([frame for frame in frames if start <= frame.t <= end])
    for label, own in clips.items():
        (folder / label).mkdir(parents=True)
        for number, clip in enumerate(own[:TAUGHT_TAKES]):
            write_frames(folder / label / f"{number}.jsonl", clip)
    return teaching.train(folder, "--init", "none")[0]


def named_faults(pairs, fault):
    every = [measures for _, measures in pairs]
    found = [measures["faults"] for measures in every if measures]
    return {
        "raises": float(len(every)),
        "found": len(found) / len(every),
        f"of those, {fault}": np.mean([fault in each for each in found]),
        "another fault": np.mean([bool(set(each) - {fault}) for each in found]),
    }


def faults():
    standing = [each for each in healthy_raises() if "stand" in each.name]
    trials = [(name, name, healthy_raises()) for name in ALTERATIONS]
    for name, key, raises in [
        *trials,
        ("  of those who stand", "leaning back throughout", standing),
    ]:
        alteration, fault = ALTERATIONS[key]
        altered = list(changed_by(alteration, raises))
        show(name, named_faults(measured(altered), fault))
        show("    prescribed", named_faults(measured(altered, labels=own_labels), fault))
    healthy = [each for each in takes_of("intellirehabds") if is_healthy(each)]
    sets = {"healthy people": healthy, "uiprmd": takes_of("uiprmd")}
    for name in "turned +45", "tilted +15", "tilted -15", "displaced joints", "poor depth":
        sets[f"healthy, {name}"] = changed_by(CONDITIONS[name], healthy)
    for name, examples in sets.items():
        correct = [measures for span, measures in measured(examples) if measures and span.correct]
        show(
            f"correct, {name}",
            {
                "any fault": np.mean([bool(each["faults"]) for each in correct]),
                "repetitions": float(len(correct)),
            },
        )


def clinical_scores():
    for theirs, label in KIMORE.items():
        rows = []
        for take in examples_of("kimore", labels={theirs: label}):
            qualities = [
                each["quality"]
                for _, each in measured([take] if take.spans else [])
                if each and each["quality"] is not None
            ]
            if qualities:
                with (DATA / take.name).with_suffix(".labels.csv").open() as file:
                    rows.append(
                        (np.mean(qualities), float(next(csv.DictReader(file))["clinical_score"]))
                    )
        show(
            f"kimore, {theirs}",
            {
                "spearman": spearmanr(*zip(*rows, strict=True))[0],
                "pearson": pearsonr(*zip(*rows, strict=True))[0],
                "patients": float(len(rows)),
            },
        )
