"""With this folder's parent first on the path, `--device cuda` runs without a GPU."""
