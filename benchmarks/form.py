"""How right the measures, the quality and the faults are, and what they cost.

KINACT_DATA=... python benchmarks/form.py [PART...]

With KINACT_SPLIT=train, it uses the training people, on whom settings are chosen.
"""

import csv
import os
import sys
import time
from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from unittest.mock import patch

import numpy as np
from scipy.stats import pearsonr, spearmanr

from harness import teaching
from harness.alterations import ALTERATIONS, between, small
from harness.conditions import CONDITIONS, changed_by
from harness.scores import DATA, KEPT, daily_life, engine_of, examples_of, show
from harness.shipped import KIMORE
from kinact_core.protocol.frames import frame_message, parse_frame, parse_json
from kinact_core.protocol.messages import encode
from kinact_core.recordings.writing import write_frames
from kinact_core.simulation.person import SimulatedPerson
from kinact_core.skeleton.joints import JOINTS, indices
from kinact_models.recognition import recogniser
from kinact_models.recognition.offline import detect
from kinact_training.data.folder import read_data_folder
from kinact_training.evaluation.measures import Tally, auroc, matches, overlapping
from kinact_training.evaluation.trust import with_glitches
from kinact_training.recipe import load_recipe

SPLIT = os.environ.get("KINACT_SPLIT", "test")
ENGINE = engine_of("exercise")
RAISES = ("shoulder_flexion", "shoulder_abduction")
TEACHERS = {"intellirehabds": ("301", "305", "307"), "uiprmd": ("s01", "s02", "s03")}
TAUGHT_TAKES = 5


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


def healthy_raises():
    """Recordings of one raise, with their correct repetitions."""
    return [
        replace(each, spans=tuple(span for span in each.spans if span.correct))
        for each in takes_of("intellirehabds")
        if is_healthy(each) and any(span.correct for span in each.spans)
        if len(own_labels(each)) == 1 and each.spans[0].label.startswith(RAISES)
    ]


class KnownPerson(SimulatedPerson):
    """It keeps its poses as they were before the sensor saw them."""

    def __init__(self, seed):
        super().__init__(seed, glitches_per_minute=0)
        self.true_poses = []

    def _sense(self, pose):
        self.true_poses.append(pose)
        return super()._sense(pose)

    def true_peak(self, span):
        poses = np.array(self.true_poses[round(span.start * 30) : round(span.end * 30) + 1])
        side = span.label.rpartition("_")[2].title()
        shoulder, elbow, wrist = (
            poses[:, JOINTS.index(joint + side)] for joint in ("Shoulder", "Elbow", "Wrist")
        )
        down = poses[:, JOINTS.index("SpineBase")] - poses[:, JOINTS.index("SpineShoulder")]
        return between(elbow - shoulder, wrist - elbow if "elbow" in span.label else down).max()


def peaks():
    script = [
        each
        for name in (*RAISES, "elbow_flexion")
        for side in ("left", "right")
        for each in (1.0, *[f"{name}_{side}"] * 3)
    ]
    joints, errors = indices(ENGINE.model.config.network.joints), defaultdict(list)
    for seed in range(10) if SPLIT == "test" else range(100, 110):
        person, rng = KnownPerson(seed), np.random.default_rng(seed)
        frames = list(person.perform([*script, 1.0]))
        versions = {
            "3 mm of noise": frames,
            "displaced joints": with_glitches(frames, joints, rng)[0],
            "1 cm more noise": with_noise(frames, rng, (0.01, 0.01, 0.01)),
            "3 cm in depth": with_noise(frames, rng, (0, 0, 0.03)),
        }
        for name, version in versions.items():
            for event, span in matches(detect(ENGINE, version)["events"], person.spans):
                errors[name].append(
                    (event["measures"]["peak_degrees"] or np.nan) - person.true_peak(span)
                )
    for name, own in errors.items():
        median, p95, worst = np.nanquantile(np.abs(own), (0.5, 0.95, 1))
        show(
            f"peak error, {name}",
            {
                "median": median,
                "p95": p95,
                "worst": worst,
                "null": np.isnan(own).mean(),
                "repetitions": float(len(own)),
            },
        )


def with_noise(frames, rng, metres):
    return [
        frame._replace(
            bodies=[
                body._replace(joints=body.joints + rng.normal(0, metres, (25, 3)))
                for body in frame.bodies
            ]
        )
        for frame in frames
    ]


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


def quality():
    for name in TEACHERS:
        show(f"quality, {name}", quality_scores(measured(takes_of(name))))
    for name in "turned +45", "tilted +15", "child", "displaced joints", "no legs", "poor depth":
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
            rows.append(quality_scores(measured(others, engine)))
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


def faults():
    for name, (alteration, fault) in ALTERATIONS.items():
        pairs = list(measured(changed_by(alteration, healthy_raises())))
        found = [measures for _, measures in pairs if measures]
        show(
            name,
            {
                "counted": len(found) / len(pairs),
                f"of those, {fault}": np.mean([fault in each["faults"] for each in found]),
                "another fault": np.mean([bool(set(each["faults"]) - {fault}) for each in found]),
                "median quality": np.median(
                    [each["quality"] for each in found if each["quality"] is not None]
                ),
                "raises": float(len(pairs)),
            },
        )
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


class NoMeter:
    def __init__(self, model):
        pass

    def add(self, t, pose, trust):
        pass

    def rest(self):
        pass

    def degrees(self, label):
        pass

    def measures(self, label, start, end):
        pass


def cost():
    """Processor time from a frame's text to its answers' text, for people who never rest."""
    lines = [
        [encode(frame_message(frame)) for frame in each.frames()]
        for each in takes_of("intellirehabds")[:40]
    ]

    def seconds():
        start = time.process_time()
        for own in lines:
            running = recogniser.Recogniser(ENGINE)
            for line in own:
                for message in running.push(parse_frame(parse_json(line))):
                    encode(message)
            running.finish()
        return time.process_time() - start

    with_measures, without = [], []
    for _ in range(9):
        with_measures.append(seconds())
        with patch.object(recogniser, "Meter", NoMeter):
            without.append(seconds())
    frames = sum(map(len, lines))
    show(
        "a frame",
        {
            "µs": 1e6 * min(with_measures) / frames,
            "without measures": 1e6 * min(without) / frames,
            "ratio": min(with_measures) / min(without),
        },
    )


PARTS = {
    each.__name__: each
    for each in (peaks, quality, faults, clinical_scores, prescribed, cost, taught)
}

if __name__ == "__main__":
    KEPT.mkdir(exist_ok=True)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
