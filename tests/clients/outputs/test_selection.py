import pytest

from kinact.outputs.relay import Relay
from kinact.outputs.selection import Selection, Zone
from support import recognise, simulate, together

CURL, RAISE = "elbow_flexion_left", "shoulder_abduction_right"


@pytest.fixture(scope="module")
def messages(engine):
    """Someone near and to the left curls three times, while someone far away raises an arm."""
    near = simulate([1.0, CURL, CURL, CURL, 3.0], body="near", position=(-0.8, 0, 2))
    far = simulate([1.0, RAISE, RAISE, 6.0], seed=1, body="far", position=(0.8, 0, 3.5))
    return recognise(engine, together(near, far))


def passed_on(messages, **selection):
    events = []
    relay = Relay([], Selection(**selection), on_event=events.append, warn=pytest.fail)
    for message in messages:
        relay.take(message)
    decided = [event for event in events if event["phase"] == "decided"]
    ends = [event["id"] for event in events if event["phase"] == "ended"]
    assert sorted(ends) == [event["id"] for event in decided]
    return sorted(event["label"] for event in decided)


@pytest.mark.parametrize(
    ("selection", "labels"),
    [
        ({}, [CURL] * 3 + [RAISE] * 2),
        ({"labels": ["Shoulder abduction right"]}, [RAISE] * 2),
        ({"nearest": True}, [CURL] * 3),
        ({"zone": Zone.parse("0,2,1,4")}, [RAISE] * 2),
        ({"zone": Zone.parse("-2,2,3,4"), "nearest": True}, [RAISE] * 2),
        ({"zone": Zone.parse("-2,2,5,6"), "nearest": True}, []),
        ({"cooldown_seconds": 4}, [CURL] * 2 + [RAISE]),
    ],
)
def test_only_the_chosen_actions_pass_and_each_passes_whole(messages, selection, labels):
    assert passed_on(messages, **selection) == labels


def test_an_event_waits_until_its_person_has_a_place(messages):
    first = next(
        at
        for at, message in enumerate(messages)
        if message.get("label") == CURL and "id" in message
    )
    assert passed_on(messages[first:], zone=Zone.parse("-2,0,1,4")) == [CURL] * 3


def test_a_label_that_the_model_lacks_is_named(engine):
    warnings = []
    relay = Relay([], Selection(), labels=["Squat", "sqat"], on_event=print, warn=warnings.append)
    relay.take({"type": "hello", "run": "1", "model": engine.model.info})
    assert ["no 'sqat'" in warning for warning in warnings] == [True]
