"""The papers' experiments, and their claims as rules that were fixed before any run."""
