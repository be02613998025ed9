"""The papers' schedule: one population, for a fixed number of generations."""

from animat.search.evolution import Evolution


class Shaping(Evolution):
    """A stage ends when the best fitness has passed the gate in several generations running."""

    saved = (*Evolution.saved, "streak")
    streak = 0

    def _review(self, best: float) -> None:
        self.streak = self.streak + 1 if best > self.settings.gate else 0
        if self.streak >= self.settings.gate_generations and self.stage < self.problem.stages:
            self.stage, self.streak = self.stage + 1, 0
