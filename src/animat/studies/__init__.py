"""Many runs: a grid of settings by seeds, here or on a cluster, and their comparison."""
