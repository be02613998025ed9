"""Recorded loops on an NVIDIA GPU, with one agent to a thread."""
