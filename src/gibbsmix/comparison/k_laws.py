"""K under several priors, among one set of rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gibbsmix.comparison.growth import KDraws
from gibbsmix.posterior.traces import estimate_k, likely_most
from gibbsmix.priors.prior import Prior


class KLaws(NamedTuple):
    """The priors by name, and in the same order what their fits drew."""

    rows: int
    priors: dict[str, Prior]
    fits: list[KDraws]

    @property
    def determined(self) -> list[float]:
        """The mean of K under each prior whose fit has converged."""
        return [float(fit.k.mean()) for fit in self.fits if fit.converged]

    def figures(self) -> pd.DataFrame:
        """The columns on K of `Comparison.table`."""
        figures = []
        for prior, fit in zip(self.priors.values(), self.fits, strict=True):
            before, k = prior.k_summary(self.rows)[["mean", "sd"]], estimate_k(*fit)
            figures.append([*before, k.mean, k.mcse, *(k.interval or (None, None))])
        columns = ["prior_k_mean", "prior_k_sd", "k_mean", "k_mcse", "k_lower", "k_upper"]
        return pd.DataFrame(figures, list(self.priors), columns, float)

    def before(self) -> pd.DataFrame:
        """See `Comparison.k_prior`."""
        laws = pd.DataFrame({name: prior.k_pmf(self.rows) for name, prior in self.priors.items()})
        columns = laws.to_numpy(np.float64).T
        return laws.iloc[: max(map(likely_most, columns, (fit.k for fit in self.fits)))]

    def after(self) -> pd.DataFrame:
        """See `Comparison.k_posterior`."""
        index = self.before().index
        counts = [np.bincount(x.k.astype(int).ravel() - 1, minlength=len(index)) for x in self.fits]
        laws = pd.DataFrame(np.transpose(counts), index, list(self.priors))
        return laws / laws.sum()
