"""Figures, pages and progress lines. Results are computed elsewhere."""
