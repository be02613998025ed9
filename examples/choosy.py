"""Thermotaxis, with a search that cares more for the first choice. The task itself is unchanged."""

from animat.tasks import Thermotaxis


class Choosy(Thermotaxis):
    """Three neurons most easily settle for a first choice of 0.78, so that is made to pay less."""

    def merit(self, means, polishing):
        return self.fitness(means) * means["first_choice"] ** 1.5
