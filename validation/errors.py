"""Plausible mistakes, each with the test that should notice it."""

from typing import NamedTuple


class Error(NamedTuple):
    name: str
    file: str
    site: str
    """Text that occurs once in the file, with the right expression between « and »."""
    wrong: str
    test: str
    """An argument for pytest's -k."""


ERRORS = [
    Error(
        "n − σ as n",
        "sampler/moves/clusters.py",
        "math.log(«join_weight(urn, rows)»)",
        "rows",
        "each_move_alone and collapsed",
    ),
    Error(
        "a lone row counts its own cluster in K",
        "sampler/moves/sweep.py",
        "where(alone, «log_open_weight(urn, count - 1)»",
        "log_open_weight(urn, count)",
        "each_move_alone and collapsed",
    ),
    Error(
        "a proposed move is always accepted",
        "sampler/moves/sweep.py",
        "(point - low) * («others - (high - low) + own»)",
        "0.0 * own",
        "each_move_alone and collapsed",
    ),
    Error(
        "a lone row gives no weight to staying alone",
        "sampler/moves/sweep.py",
        "own, others = where(alone, «new», 0.0)",
        "0.0 * new",
        "each_move_alone and collapsed",
    ),
    Error(
        "a piece keeps the parameters that the last one drew",
        "sampler/chain/iteration.py",
        "release(kernel, urn, clusters, «pinned»)",
        "pinned * (piece[1] == rows)",
        "each_move_alone and finite and anchors_in_pieces",
    ),
    Error(
        "rows after a move keep stale choices",
        "sampler/moves/sweep.py",
        "return target, «changed»",
        "changed and not "
        "size(clusters.statistics[source]) * (size(clusters.statistics[target]) - 1)",
        "each_move_alone and collapsed",
    ),
    Error(
        "an anchored weight lacks the discount",
        "sampler/moves/sweep.py",
        "gamma(rng, «join_weight(urn, size(clusters.statistics[slot]))»)",
        "size(clusters.statistics[slot])",
        "each_move_alone and anchors",
    ),
    Error(
        "an anchored weight is its mean, not a draw",
        "sampler/moves/sweep.py",
        "math.log(«weight»)",
        "join_weight(urn, size(clusters.statistics[slot]))",
        "each_move_alone and anchors",
    ),
    Error(
        "anchors that wrap around are free to move",
        "sampler/moves/sweep.py",
        "«row + rows», row)",
        "row + 2 * rows",
        "each_move_alone and finite and anchors",
    ),
    Error(
        "a split's ratio lacks the proposal",
        "sampler/moves/split_merge.py",
        "threshold < «odds - log_deal»",
        "odds",
        "each_move_alone and split_merge",
    ),
    Error(
        "the ratio lacks the chance that a split is tried",
        "sampler/moves/split_merge.py",
        "count) - «math.log(SPLIT_CHANCE)»",
        "0.0",
        "each_move_alone and split_merge",
    ),
    Error(
        "a merge's ratio has the wrong K",
        "sampler/moves/split_merge.py",
        "merged), «clusters.used[0] - 1»",
        "clusters.used[0]",
        "each_move_alone and split_merge",
    ),
    Error(
        "a deal's probability counts only two rows of a batch",
        "sampler/moves/split_merge.py",
        "count_from(0) < «batch»",
        "min(batch, 2)",
        "many_tiles and split_merge",
    ),
    Error(
        "a row is not left out of its own cluster",
        "kernels/gaussian/block.py",
        "kappa / (kappa + 1.0), «kappa / (kappa - 1.0)»",
        "kappa / (kappa + 1.0)",
        "each_covariance",
    ),
    Error(
        "Bartlett's degrees of freedom run the wrong way",
        "kernels/gaussian/triangular.py",
        "(dof - («stop(kernel, j) - 1 - j»))",
        "j - low",
        "each_covariance and anchors",
    ),
    Error(
        "a level counts its own row",
        "kernels/categorical.py",
        "where(own, «1.0 - component[DRAWN]», 0.0)",
        "0.0",
        "categories_are_exact",
    ),
    Error(
        "a latent's slice is too narrow",
        "kernels/gaussian/latents.py",
        "(«2.0» * variance)",
        "1.0",
        "steps_floors_and_gaps_are_exact",
    ),
    Error(
        "a truncated gamma lacks the Jacobian of its log",
        "kernels/gaussian/hyperparameters.py",
        "return «shape» * log_x",
        "shape - 1.0",
        "hyperprior_is_exact and mean_precision",
    ),
    Error(
        "the mean precision's shape ignores the columns",
        "kernels/gaussian/hyperparameters.py",
        "0.5 * len(slots) * «kernel.columns»",
        "1",
        "hyperprior_is_exact and mean_precision",
    ),
    Error(
        "the base's mean ignores its earlier columns' steps",
        "kernels/gaussian/hyperparameters.py",
        "symmetric(kernel, sums, j, i) * «step»",
        "0.0",
        "correlation_between_columns",
    ),
    Error(
        "a shared covariance counts once per cluster",
        "kernels/gaussian/block.py",
        "return «1» if",
        "clusters",
        "hyperprior_is_exact and shared",
    ),
    Error(
        "the scale stays put when dof moves",
        "kernels/gaussian/hyperparameters.py",
        "*= «base[DOF] / dof»",
        "1.0",
        "hyperprior_is_exact and dof",
    ),
    Error(
        "the concentration lacks the Jacobian of its log",
        "priors/urn.py",
        "«urn.hyper[MASS_SHAPE]» * log_mass",
        "max(urn.hyper[MASS_SHAPE] - 1.0, 0.0)",
        "joint_law",
    ),
    Error(
        "the likelihood lacks the Jacobian of the units",
        "posterior/likelihood.py",
        "result + «_log_jacobian(table.encoding, table.frame.iloc[rows], cells)»",
        "0.0",
        "loo_of_exact_rows",
    ),
    Error(
        "the density lacks the unoccupied mass",
        "posterior/density.py",
        "snapshots, «_atoms(posterior)»,",
        "0",
        "mean_density",
    ),
    Error(
        "a conditional density is not divided by that of what is given",
        "posterior/density.py",
        "joint.score(block)[0] - «evidence» +",
        "0.0",
        "conditional_density",
    ),
    Error(
        "a prediction keeps the weights that the clusters had before the row was seen",
        "posterior/conditioning.py",
        "self._log_weights + «scores»,",
        "0.0 * scores",
        "prediction_has_the_exact",
    ),
    Error(
        "a prediction keeps the variance that the other columns explain",
        "posterior/conditioning.py",
        "(1 + «curvature»)",
        "0.0 * curvature",
        "prediction_has_the_exact",
    ),
    Error(
        "a switch ignores how many others are on",
        "kernels/categorical.py",
        "* «(columns - others) / (others + 1.0)»",
        "1.0",
        "switches_are_exact",
    ),
    Error(
        "a column that is off still parts the clusters",
        "kernels/categorical.py",
        "*= «kernel.values[kernel.switches + column]»",
        "1.0",
        "switches_are_exact",
    ),
    Error(
        "a feature's birth ignores the chance of its death",
        "kernels/gaussian/selection.py",
        "added - «math.log(len(kept) + 1)»",
        "0.0",
        "choice_of_features_alone",
    ),
    Error(
        "an unchosen feature's variance lacks its floor",
        "kernels/gaussian/factor.py",
        "variances = «self.floors» + rng",
        "self.floors.min()",
        "chosen_features and learned_scale",
    ),
    Error(
        "a wide table's latents ignore their cluster's mean",
        "kernels/gaussian/focus.py",
        "redraw_rows(x[rows], «means[k]»,",
        "factor.centre",
        "latent_cells_of_a_large_table",
    ),
    Error(
        "a noisy row's cluster ignores the width of its law",
        "kernels/noise.py",
        "np.log(weights) - «np.linalg.slogdet(totals)[1] / 2»",
        "0.0",
        "moves_alone_keep",
    ),
    Error(
        "a true value is drawn without its error",
        "kernels/noise.py",
        "prior - «np.sqrt(noisy.variances) * normals[1]»",
        "0.0",
        "moves_alone_keep",
    ),
    Error(
        "a cluster shifts without the prior of its mean",
        "kernels/noise.py",
        "- «kappa * (links * gaps).sum(axis=1)»",
        "0.0",
        "moves_alone_keep",
    ),
    Error(
        "a stretch lacks the density of the means",
        "kernels/noise.py",
        "value -= «len(gaps) * log_c» +",
        "0.0",
        "moves_alone_keep",
    ),
]
