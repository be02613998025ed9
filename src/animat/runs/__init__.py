"""What is on disk: agent files, settings, checkpoints and run folders."""
