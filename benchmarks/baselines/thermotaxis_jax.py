"""Baseline: the thermotaxis step as a JAX user would write it, in its faster layout (agents last).

Usage: python thermotaxis_jax.py [NEURONS] [AGENTS]. Prints agent-steps per second.
Pin it to one core (`taskset -c 0`) for a one-core figure.
"""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np

STEPS = 3600


@jax.jit
def rollout(w, heat, taste, bias, rate, x, heading):
    def step(carry, t):
        y, x, heading, distance, eaten = carry
        o = jax.nn.sigmoid(y + bias)
        gap = abs(x - 9.5)
        food = jnp.where(gap <= 0.5, 1.0, jnp.where(abs(x + 9.5) <= 0.5, -1.0, 0.0))
        recurrent = sum(w[j] * o[j] for j in range(len(w)))
        return (
            y + rate * (recurrent + heat * x + taste * food - y),
            x + 0.1 * (o[-2] + o[-1]) * jnp.cos(heading),
            heading + 0.1 * (o[-2] - o[-1]),
            distance + (t < 500) * jnp.minimum(gap, 20),
            eaten + ((t >= 300) & (t < 800)) * food,
        ), None

    start = (jnp.zeros_like(bias), x, heading, 0 * x, 0 * x)
    return jax.lax.scan(step, start, jnp.arange(STEPS) % 900)[0][3:]


if __name__ == "__main__":
    n = int(sys.argv[1]) if len(sys.argv) > 1 else 4
    agents = int(sys.argv[2]) if len(sys.argv) > 2 else 2500
    rng = np.random.default_rng(0)
    ranges = [
        (-10, 10, (n, n)),
        (-1, 1, (n,)),
        (-10, 10, (n,)),
        (-10, 10, (n,)),
        (0.005, 0.1, (n,)),
    ]
    ranges += [(-2, 2, ()), (0, 6.28, ())]
    arrays = [jnp.float32(rng.uniform(low, high, (*shape, agents))) for low, high, shape in ranges]
    seconds = []
    for _ in range(4):
        began = time.perf_counter()
        jax.block_until_ready(rollout(*arrays))
        seconds.append(time.perf_counter() - began)
    print(round(agents * STEPS / min(seconds)))
