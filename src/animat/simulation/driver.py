"""Takes many lives through their trials, one life to a lane. It knows nothing of any task.

Lanes start each trial together. They are seated longest trial first, so that vectors drop out of
the loop as they finish, and few lanes run idle.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from animat.lanes.jit import call, fetch_add

LOOPS = "birth", "begin", "start", "cycle", "finish", "read"
_BIRTH, _BEGIN, _START, _CYCLE, _FINISH, _READ = range(len(LOOPS))
CANCELLED = 1  # the word of `shared` after the one that counts the lives claimed
SCRATCH_ROWS = 6
_LONGEST_CALL = 10_000  # steps between looks at CANCELLED

Words = NDArray[np.uint32]
Integers = NDArray[np.int64]


@njit(nogil=True)
def live(
    loops: Integers,
    shared: Integers,
    table: Words,
    kept: Words,
    scratch: Integers,
    circuits: Words,
    trials: Words,
    steps: Integers,
    first: Integers,
    order: Integers,
    every: int,
    places: Integers,
    readings: Words,
    script: Words,
    cues: Integers,
) -> None:
    """Claims lives from `shared` and runs them, until none is left. Floats travel as raw words.

    The table's rows are the circuit, the trial, the state, scratch and the readings. Between
    trials, each life's state waits in `kept`. A trial is read every `every` steps, if that is not
    0, and at its end, into `readings[:, circuit, places[trial]:places[trial + 1]]`. If `script` has
    columns, the trial's last rows are set from `script[cues[trial] + step]` before every step.
    """
    width, lives = table.shape[2], len(circuits) * len(order)
    trial_row = circuits.shape[1]
    state_row, reading_row = trial_row + trials.shape[1], table.shape[1] - len(readings)
    circuit, trial, last, end = scratch[0], scratch[1], scratch[2], scratch[3]  # by life
    seated, loaded = scratch[4], scratch[5]  # by lane: its life, and the circuit that it holds
    while True:
        claimed = fetch_add(shared, len(kept))
        count = min(len(kept), lives - claimed)
        if count <= 0:
            return
        for life in range(count):
            lifetime = order[(claimed + life) // len(circuits)]
            circuit[life] = (claimed + life) % len(circuits)
            trial[life], last[life] = first[lifetime], first[lifetime + 1]
        newborn = True
        while True:
            living = 0
            for life in range(count):  # an insertion sort, since most ends are equal
                if trial[life] < last[life]:
                    end[life], lane = steps[trial[life]], living
                    while lane and end[seated[lane - 1]] < end[life]:
                        seated[lane] = seated[lane - 1]
                        lane -= 1
                    seated[lane] = life
                    living += 1
            if not living:
                break
            for lane in range(living):
                life, v, k = seated[lane], lane // width, lane % width
                if loaded[lane] != circuit[life]:
                    loaded[lane] = circuit[life]
                    for row in range(trial_row):
                        table[v, row, k] = circuits[circuit[life], row]
                for row in range(trials.shape[1]):
                    table[v, trial_row + row, k] = trials[trial[life], row]
                for row in range(kept.shape[1]):
                    table[v, state_row + row, k] = kept[life, row]
            call(loops[_BIRTH], table, living, 0, 1 if newborn else 0)
            call(loops[_BEGIN], table, living, 0, 1)
            newborn, now = False, 0
            while living:
                due = every > 0 and now % every == 0
                for lane in range(living if script.shape[1] else 0):
                    cue = cues[trial[seated[lane]]] + min(now, end[seated[lane]] - 1)
                    for row in range(script.shape[1]):
                        word = script[cue, row]
                        table[lane // width, state_row - script.shape[1] + row, lane % width] = word
                if due or end[seated[living - 1]] == now:
                    call(loops[_READ], table, living, now, now + 1)
                for lane in range(living - 1, -1, -1):
                    life, v, k = seated[lane], lane // width, lane % width
                    if end[life] == now:
                        for row in range(kept.shape[1]):
                            kept[life, row] = table[v, state_row + row, k]
                        trial[life] += 1
                        living -= 1
                        place = places[trial[life]] - 1
                    elif due:
                        place = places[trial[life]] + now // every
                    else:
                        break
                    for row in range(len(readings)):
                        readings[row, circuit[life], place] = table[v, reading_row + row, k]
                if shared[CANCELLED]:
                    return
                if living:
                    stop = min(
                        end[seated[living - 1]], now + (1 if script.shape[1] else _LONGEST_CALL)
                    )
                    if every:
                        stop = min(stop, now - now % every + every)
                    # `cycle` ends one step and starts the next: those two halves overlap best.
                    call(loops[_START], table, living, now, now + 1)
                    call(loops[_CYCLE], table, living, now, stop - 1)
                    call(loops[_FINISH], table, living, stop - 1, stop)
                    now = stop
