from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kinact_core.recordings.labels import Span
from kinact_core.simulation.person import SimulatedPerson
from kinact_core.skeleton.bones import rotation
from kinact_core.skeleton.joints import LEGS
from kinact_models.matching.movement import movement_of
from kinact_models.matching.proposals import MarkedExample, Proposal, fitted_between, propose

SCRIPT = [1.0, "raise", "raise", 2.0, "clap", 1.0, "side_tap_left", 0.5, "raise", 3.0]


def performed(script, seed, change=lambda poses: poses):
    person = SimulatedPerson(seed)
    frames = list(person.perform(script))
    poses = np.array([bodies[0].pose() for _, bodies in frames])
    return movement_of(np.array([t for t, _ in frames]), change(poses)), person.spans


def examples(*labels):
    movement, spans = performed([step for label in labels for step in (1.0, label)], seed=0)
    return [MarkedExample(span.label, movement.between(span.start, span.end)) for span in spans]


def test_another_persons_actions_are_found_wherever_they_stand_and_nothing_else():
    movement, spans = performed(SCRIPT, 3, lambda poses: 0.7 * poses @ rotation(yaw=40) + 1)
    found = [each.span for each in propose(movement, examples("raise", "side_tap_left"))]
    assert [span.label for span in found] == ["raise", "raise", "side_tap_left", "raise"]
    assert np.allclose([span[:2] for span in found], [span[:2] for span in spans], atol=0.6)


def test_what_is_marked_is_not_proposed_again_and_hidden_legs_do_no_harm():
    def without_legs(poses):
        poses[:, LEGS] = np.nan
        return poses

    movement, spans = performed(SCRIPT, 3, without_legs)
    found = propose(movement, examples("raise"), marked=spans[:1])
    assert len(found) == 2
    assert found[0].span.start >= spans[0].end


def test_a_single_frame_gets_no_proposal():
    movement, _ = performed([1.0], 0)
    assert propose(movement.between(0, 0), examples("raise")) == []


SPANS = st.builds(
    lambda start, length: Span(start, start + length, "a"), st.integers(0, 60), st.integers(1, 20)
)


@given(st.lists(SPANS), st.lists(SPANS, max_size=4))
def test_fitted_proposals_overlap_neither_each_other_nor_a_marked_span(proposed, marked):
    fitted = [each.span for each in fitted_between([Proposal(s, 0) for s in proposed], marked)]
    assert all(a.start < a.end <= b.start for a, b in pairwise(fitted))
    assert not any(a.start < b.end and b.start < a.end for a in fitted for b in marked)
