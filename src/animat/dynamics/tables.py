"""Results as data frames. pandas loads only when one is asked for."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import pandas as pd


def state_frame(columns: Mapping[str, Any], states: ArrayLike, neurons: int) -> "pd.DataFrame":
    """`columns`, followed by `state_1`, `state_2` and so on."""
    import pandas as pd

    by_neuron = np.reshape(states, (-1, neurons)).T
    return pd.DataFrame({**columns, **{f"state_{i}": y for i, y in enumerate(by_neuron, 1)}})
