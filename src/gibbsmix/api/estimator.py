"""`BayesianMixture`: `gm.fit` as a scikit-learn estimator."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd

from gibbsmix.api.fit import fit
from gibbsmix.core.arrays import Floats, Ints
from gibbsmix.core.errors import check_count
from gibbsmix.kernels.base import Gaussian
from gibbsmix.posterior.likelihood import log_predictive
from gibbsmix.priors.prior import Prior
from gibbsmix.tables.read.sources import as_frame
from gibbsmix.tables.table import Columns

try:
    from sklearn.base import BaseEstimator, DensityMixin
    from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data
except ImportError as error:
    raise ImportError(
        "gm.BayesianMixture needs scikit-learn 1.6 or later: pip install scikit-learn"
    ) from error


class BayesianMixture(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """A mixture of Gaussians whose number of clusters is learned, and whose labels are segments.

    Parameters that are not listed here are those of `gm.fit`.

    Args:
        n_segments: How many labels, or `"natural"`: the `n` of `Fit.segments`.
        random_state: An integer, which is `gm.fit`'s seed, or a `RandomState`.
        verbose: Show the progress bar.

    Attributes:
        fit_: The whole `Fit`.
        segments_: Its `Segments`. Label 0 is segment 1, and so on.
        labels_: The label of each fitted row.
        n_segments_: How many labels there are.
        converged_: `Fit.converged`: whether every trace meets the limits on R-hat and ESS. If not,
            the number of clusters is not determined, though the labels may well repeat.
    """

    def __init__(
        self,
        prior: Prior | None = None,
        base: Gaussian | None = None,
        *,
        n_segments: int | str | None = None,
        columns: Columns = None,
        raw: bool = False,
        expected_clusters: float | None = None,
        chains: int | None = None,
        draws: int | None = None,
        warmup: int | None = None,
        thin: int = 1,
        random_state: int | np.random.RandomState | None = None,
        verbose: bool = False,
    ) -> None:
        self.prior, self.base, self.n_segments = prior, base, n_segments
        self.columns, self.raw, self.expected_clusters = columns, raw, expected_clusters
        self.chains, self.draws, self.warmup, self.thin = chains, draws, warmup, thin
        self.random_state, self.verbose = random_state, verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = not self.raw
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fit_")

    def fit(self, X: Any, y: Any = None) -> Self:
        """Sample the posterior and find the segments.

        Args:
            X: A (row, column) array or DataFrame.
            y: Ignored.

        Returns:
            This estimator.
        """
        if self.n_segments not in (None, "natural"):
            check_count("n_segments", self.n_segments)
        options = self.get_params(deep=False)
        n, progress = options.pop("n_segments"), options.pop("verbose")
        del options["random_state"]
        table = self._table(X, fitting=True)
        if self.columns is None and self._header is None:  # An array holds features, not codes.
            options["columns"] = range(self.n_features_in_)
        result = fit(table, seed=self._seed(), progress=progress, **options)
        self.segments_, self.fit_ = result.segments(n), result
        self.labels_ = self.segments_.labels.to_numpy() - 1
        self.n_segments_, self.converged_ = len(self.segments_), result.converged
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        """Fit, and label the fitted rows.

        Args:
            X: A (row, column) array or DataFrame.
            y: Ignored.

        Returns:
            A copy of `labels_`.
        """
        return np.array(self.fit(X).labels_)

    def predict(self, X: Any) -> Ints:
        """Assign rows to segments.

        Args:
            X: A (row, column) array or DataFrame, with the fitted columns in the fitted order.

        Returns:
            Each row's most probable label, from zero.
        """
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each segment.

        Args:
            X: A (row, column) array or DataFrame, with the fitted columns in the fitted order.

        Returns:
            A (row, label) array.
        """
        table = self._table(X)
        return self.segments_.predict_proba(table).to_numpy(copy=True)

    def score_samples(self, X: Any) -> Floats:
        """Each row's log posterior predictive density, in the data's units.

        Counts and rounded cells enter by their probability, and missing ones are integrated out.

        Args:
            X: A (row, column) array or DataFrame, with the fitted columns in the fitted order.

        Returns:
            A number for each row.
        """
        table = self._table(X)
        return log_predictive(self.fit_.mixtures, self.fit_.posterior.table.encoding, table)

    def score(self, X: Any, y: Any = None) -> float:
        """How well the model predicts these rows: higher is better.

        Args:
            X: A (row, column) array or DataFrame, with the fitted columns in the fitted order.
            y: Ignored.

        Returns:
            The mean of `score_samples`.
        """
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1) -> tuple[Any, Ints]:
        """Draw new rows from the posterior predictive.

        Args:
            n_samples: How many.

        Returns:
            The rows, and the most probable label of each. The rows have the fitted columns, with
            NaN in those that are not modelled, and are a DataFrame if a DataFrame was fitted.
        """
        check_is_fitted(self)
        rows = self.fit_.sample(n_samples, self._seed())
        labels = self.segments_.predict_proba(rows).to_numpy().argmax(axis=1)
        rows = rows.reindex(columns=self.fit_.posterior.table.decisions.index)
        if self._header is None:
            return rows.to_numpy(float), labels
        return rows.set_axis(self._header, axis=1), labels

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _table(self, X: Any, fitting: bool = False) -> Any:
        """A DataFrame keeps its types, since text and dates mean something here."""
        if not fitting:
            check_is_fitted(self)
        is_frame = hasattr(X, "columns")
        table = validate_data(
            self,
            X,
            reset=fitting,
            skip_check_array=is_frame,
            dtype=np.float64,
            ensure_all_finite=self.raw or "allow-nan",
            ensure_min_samples=2 if fitting else 1,
        )
        if fitting:
            self._header = pd.Index(X.columns) if is_frame else None
            return table
        # As everywhere in scikit-learn, columns are now known by their positions.
        return as_frame(table).set_axis(self.fit_.posterior.table.decisions.index, axis=1)
