"""CMA-ES, from the `cmaes` library."""

from typing import Any

import numpy as np

from animat.errors import InputError
from animat.search.optimiser import Optimiser, State
from animat.search.problem import Floats, Genes
from animat.search.settings import Search

# A full covariance costs the square of the genome in memory, and its cube in time.
_MOST_GENES_FOR_FULL_COVARIANCE = 200

# What a checkpoint holds, and the library's names for it. Its own __getstate__ loses bits.
_CHANGING = {
    "mean": "_mean",
    "sigma": "_sigma",
    "covariance": "_C",
    "axes": "_B",
    "scales": "_D",
    "sigma_path": "_p_sigma",
    "covariance_path": "_pc",
    "generation": "_g",
    "recent_costs": "_funhist_values",
}


class Cma(Optimiser):
    """Searches without bounds, in a space that mirrors at them, so that a bound is no barrier."""

    def __init__(self, genes: Genes, settings: Search, rng: np.random.Generator) -> None:
        super().__init__(genes, settings, rng)
        if genes.integer or genes.acquired:
            raise InputError(
                "CMA-ES cannot evolve whole numbers, or inherit what was learned: "
                "set optimiser to generational or microbial."
            )
        middle = np.full(genes.length, (genes.low + genes.high) / 2)
        self._cma = self._fresh(middle if genes.start is None else genes.start.copy())

    def _fresh(self, mean: Floats) -> Any:
        import cmaes  # slow to import, and unused by the other optimisers

        kind = cmaes.CMA if len(mean) <= _MOST_GENES_FOR_FULL_COVARIANCE else cmaes.SepCMA
        sigma = self.settings.sigma * (self.genes.high - self.genes.low) / 2
        strategy = kind(mean, sigma, population_size=self.settings.population)
        strategy._funhist_values[:] = 0  # left unset by the library, but saved in checkpoints
        return strategy

    def ask(self) -> Floats:
        # The library's own `ask` draws one point at a time, which can cost more than their lives.
        cma, shape = self._cma, (self.settings.population, self.genes.length)
        axes = cma._eigen_decomposition()
        steps = self.rng.standard_normal(shape)
        steps = (steps * axes[1]) @ axes[0].T if isinstance(axes, tuple) else steps * axes
        self._points = cma._mean + cma._sigma * steps
        return self.genes.reflect(self._points)

    def tell(self, genomes: Floats, merit: Floats) -> None:
        cost = np.minimum(-merit, 1e30)
        self._cma.tell(list(zip(self._points, cost, strict=True)))
        if self._cma.should_stop():  # it has collapsed, and would go on to divide by zero
            self._cma = self._fresh(self.candidates()[0])

    def candidates(self) -> Floats:
        return self.genes.reflect(self._cma._mean)[None]

    def state(self) -> State:
        return {name: getattr(self._cma, private, None) for name, private in _CHANGING.items()}

    def restore(self, state: State) -> None:
        vars(self._cma).update({private: state[name] for name, private in _CHANGING.items()})
