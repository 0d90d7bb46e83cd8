"""Peaks against the simulated person's true angles."""

from collections import defaultdict

import numpy as np

from harness.form.alterations import RAISES, between
from harness.form.takes import (
    ENGINE,
    SPLIT,
)
from harness.scores import show
from kinact_core.simulation.person import SimulatedPerson
from kinact_core.skeleton.joints import JOINTS, indices
from kinact_models.recognition.offline import detect
from kinact_training.evaluation.measures import matches
from kinact_training.evaluation.trust import with_glitches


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
