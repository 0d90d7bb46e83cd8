"""Labelled recordings as another room, another body or another pace would make them.

Each condition takes one person's times, poses and spans, and returns new ones.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from kinact_core.skeleton.bones import from_bones, rotation, to_bones
from kinact_core.skeleton.joints import JOINTS, LEGS, indices
from kinact_core.skeleton.resampling import at_times
from kinact_training.data.bones import LEFT_ARM, RIGHT_ARM
from kinact_training.data.examples import frames_of
from kinact_training.evaluation.trust import with_glitches
from kinact_training.fit.planning import USUAL_JOINTS

FPS = 30
HOLD_SECONDS = 10
HOLD_NOISE_METRES = 0.003
DEPTH_NOISE_METRES = 0.06


def turned(times, poses, spans, rng, **angles):
    centre = np.nanmedian(poses[:, 0], axis=0)
    return times, (poses - centre) @ rotation(**angles) + centre, spans


def child(times, poses, spans, rng):
    """About seven years old: 0.7 of the size, with shorter legs and a larger head than that."""
    size = np.full(len(JOINTS), 0.7)
    size[LEGS] = 0.65
    size[indices(["Neck", "Head"])] = 0.85
    size[0] = 1  # this is no bone, but where the hips are
    smaller = from_bones(np.nan_to_num(to_bones(poses)) * size[:, None])
    smaller -= 0.3 * (smaller[:, :1] - smaller[0, 0])  # the hips travel less too
    return times, np.where(np.isnan(poses), np.nan, smaller), spans


def paced(times, poses, spans, rng, speed):
    """Sampled again at 30 frames/s."""
    moments = np.arange(times[0], times[-1], speed / FPS)
    spans = [span._replace(start=span.start / speed, end=span.end / speed) for span in spans]
    return moments / speed, at_times(poses, times, moments), spans


def held(times, poses, spans, rng):
    """Each exercise pauses, with a little noise, where its limb is furthest from its start."""
    hold_frames = HOLD_SECONDS * FPS
    longer_spans = []
    for number, span in enumerate(spans):
        delay = number * HOLD_SECONDS  # from the holds before it
        start, end = span.start + delay, span.end + delay
        inside = np.flatnonzero((times >= start - 1e-6) & (times <= end + 1e-6))
        after_top = inside[furthest_frame(poses[inside], span.label)] + 1

        noise = rng.normal(0, HOLD_NOISE_METRES, (hold_frames, *poses.shape[1:]))
        hold_poses = poses[after_top - 1] + noise
        hold_times = times[after_top - 1] + np.arange(1, hold_frames + 1) / FPS
        poses = np.concatenate([poses[:after_top], hold_poses, poses[after_top:]])
        times = np.concatenate([times[:after_top], hold_times, times[after_top:] + HOLD_SECONDS])
        longer_spans.append(span._replace(start=start, end=end + HOLD_SECONDS))
    return times, poses, longer_spans


def furthest_frame(poses, label):
    """Where the exercise's wrist or ankle is furthest from its start, smoothed over five frames."""
    joint = "Ankle" if "tap" in label else "Wrist"
    side = "Left" if label.endswith("left") else "Right"
    path = poses[:, JOINTS.index(joint + side)]
    away = np.nan_to_num(np.linalg.norm(path - path[0], axis=-1))
    return np.convolve(away, np.ones(5), "same")[: len(poses)].argmax()


def at_15_fps(times, poses, spans, rng):
    """The first frame of each fifteenth of a second. One that is a little early counts too."""
    fifteenths = np.floor((times - times[0]) * 15 + 0.25)
    keep = np.diff(fifteenths, prepend=-1) > 0
    return times[keep], poses[keep], spans


def lossy(times, poses, spans, rng):
    keep = rng.random(len(times)) >= 0.2
    return times[keep], poses[keep], spans


def displaced(times, poses, spans, rng):
    frames, _ = with_glitches(list(frames_of(times, poses)), indices(USUAL_JOINTS), rng)
    return times, np.array([frame.bodies[0].pose() for frame in frames]), spans


def without_legs(times, poses, spans, rng):
    """A side tap cannot be seen then, so its span goes too."""
    poses[:, LEGS] = np.nan
    return times, poses, [span for span in spans if "tap" not in span.label]


def with_one_arm(times, poses, spans, rng):
    """In a recording of one arm's exercises alone, the other arm is missing."""
    sides = {span.label.rpartition("_")[2] for span in spans}
    if sides in ({"left"}, {"right"}):
        poses[:, RIGHT_ARM if sides == {"left"} else LEFT_ARM] = np.nan
    return times, poses, spans


def poor_depth(times, poses, spans, rng):
    poses[..., 2] += rng.normal(0, DEPTH_NOISE_METRES, poses.shape[:2])
    return times, poses, spans


CONDITIONS = {
    "turned +45": partial(turned, yaw=45),
    "turned -45": partial(turned, yaw=-45),
    "tilted +15": partial(turned, pitch=15),
    "tilted -15": partial(turned, pitch=-15),
    "child": child,
    "speed 0.25": partial(paced, speed=0.25),
    "speed 1.5": partial(paced, speed=1.5),
    "10 s hold": held,
    "15 frames/s": at_15_fps,
    "a fifth lost": lossy,
    "displaced joints": displaced,
    "no legs": without_legs,
    "a hidden arm": with_one_arm,
    "poor depth": poor_depth,
}


def under(condition, examples):
    """The examples, which have one body each, under the condition of that name."""
    return changed_by(CONDITIONS[condition], examples)


def changed_by(condition, examples):
    for number, example in enumerate(examples):
        frames = list(example.frames())
        times, poses, spans = condition(
            np.array([frame.t for frame in frames]),
            np.array([frame.bodies[0].pose() for frame in frames]),
            example.spans,
            np.random.default_rng(number),
        )
        yield replace(example, frames=partial(frames_of, times, poses), spans=tuple(spans))
