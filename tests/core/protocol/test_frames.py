import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kinact_core.protocol.errors import BadMessage
from kinact_core.protocol.frames import decode_usual_frame, parse_frame, parse_json
from kinact_core.protocol.messages import encode
from support import line

odd = st.sampled_from(
    [None, True, "", "1", "x" * 129, 10**130, -1, 3, 2.0, 1e308, float("nan"), [], [1, 2], {}]
)


def places_in(value):
    for key in value if isinstance(value, dict) else range(min(len(value), 2)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


def test_the_quick_decoder_takes_what_our_own_senders_write(frames):
    frame = frames[0]
    np.testing.assert_equal(decode_usual_frame(line(frame)), frame)


@settings(max_examples=400)
@given(st.data(), odd, st.sampled_from([20, 25, 24]), st.sampled_from(["a", "b", 7]))
def test_the_quick_decoder_gives_what_the_full_one_does_or_declines(data, wrong, joints, name):
    bodies = [
        {"id": each, "joints": [[0.5, n, 2] for n in range(joints)], "states": [2] * joints}
        for each in ("a", name)
    ]
    message = {"t": 1.5, "bodies": bodies}
    owner, key = data.draw(st.sampled_from(list(places_in(message))))
    owner[key] = wrong
    text = json.dumps(message)
    quick = decode_usual_frame(text)
    try:
        full = parse_frame(parse_json(text))
    except BadMessage:
        assert quick is None
    else:
        np.testing.assert_equal(quick or full, full)


@pytest.mark.parametrize(
    "text", ['{"type": "end"}', "{", '{"t": "\ud800"}', b'{"bodies": [{"id": "\xff"}]}', "[" * 9000]
)
def test_the_quick_decoder_declines_what_is_no_frame(text):
    assert decode_usual_frame(text) is None


def test_numpy_numbers_are_encoded_as_plain_ones():
    assert encode([np.float64(0.5), np.float32("nan"), np.int64(2)]) == "[0.5,null,2]"
