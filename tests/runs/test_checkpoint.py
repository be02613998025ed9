"""A damaged checkpoint is never taken for a whole one."""

import re

import numpy as np

from animat.runs import checkpoint

# Both arrays are larger than a zip reader's buffer, which would otherwise check them by chance.
STATE = {"stage": 3, "history": np.arange(2100.0).reshape(700, 3), "champions": np.ones((70, 9))}


def test_no_flipped_bit_in_a_header_gives_another_state(tmp_path):
    checkpoint.save(tmp_path, STATE)
    path = tmp_path / checkpoint.NEWEST
    whole = path.read_bytes()
    starts = [found.start() for found in re.finditer(b"PK", whole)]
    places = {i for start in starts for i in range(start, min(start + 140, len(whole)))}
    refused = 0
    for place in sorted(places):
        for bit in 1, 2, 8:
            path.write_bytes(whole[:place] + bytes([whole[place] ^ bit]) + whole[place + 1 :])
            if (state := checkpoint.load(tmp_path, resuming=False)) is None:
                refused += 1
            else:
                np.testing.assert_equal({name: state[name] for name in STATE}, STATE)
    assert refused > len(places)
