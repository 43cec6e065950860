"""`fit`: from data and settings to a `Fit`."""

import secrets
from collections.abc import Hashable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from gibbsmix.api.fit_result import Fit
from gibbsmix.api.large import SampledFit, draw_sample
from gibbsmix.api.partitions import is_partitioned
from gibbsmix.api.sampling import Surroundings, finish
from gibbsmix.core.errors import InputError, check_count
from gibbsmix.core.files import PathLike
from gibbsmix.core.hyperpriors import Gamma
from gibbsmix.core.messages import Call, Option
from gibbsmix.core.threads import one_blas_thread
from gibbsmix.kernels.base import Gaussian
from gibbsmix.kernels.measure import Measure, build_measure
from gibbsmix.priors.dirichlet import DirichletProcess
from gibbsmix.priors.notation import parse_prior
from gibbsmix.priors.prior import Prior
from gibbsmix.sampler.chain.limits import check_chains, check_cluster_size
from gibbsmix.sampler.chain.model import Model, build_model, shuffle
from gibbsmix.sampler.runs.stopping import CHAINS, Settings, begin
from gibbsmix.storage.checkpoints import Checkpoint
from gibbsmix.tables.table import Columns, Errors, Table, prepare

DEFAULT_PRIOR = DirichletProcess(Gamma(2, 4))


def fit(
    data: Any,
    prior: Prior | str | None = None,
    base: Gaussian | None = None,
    *,
    columns: Columns = None,
    id: Hashable | None = None,
    raw: bool = False,
    errors: Errors = None,
    expected_clusters: float | None = None,
    chains: int | None = None,
    draws: int | None = None,
    warmup: int | None = None,
    thin: int = 1,
    wait_for_k: bool = True,
    seed: int | None = None,
    progress: bool = True,
    executor: Executor | None = None,
    checkpoint: PathLike | None = None,
) -> Fit:
    """Sample the posterior of a mixture of Gaussians.

    Args:
        data: A path, a DataFrame or an array. Of a Dask DataFrame, a random sample of at most
            200,000 rows is fitted, and `segments()` counts sizes and shares on every row.
        prior: The prior on partitions, or its notation, such as `"py(0.25,1)"`. The default is
            `DirichletProcess(Gamma(2, 4))`.
        base: The law of a cluster. The default learns it from the data.
        columns: The names to model, or a mapping from name to kind. By default the data decides.
        id: The column that identifies rows. By default found from the data.
        raw: Model the numbers as given: nothing is transformed or treated as rounded.
        errors: Maps a column to the column of its known standard errors, as in
            `{"lift": "lift_se"}`. Clusters are then of the true values: see `Fit.estimates`.
        expected_clusters: In place of `prior`, the Dirichlet process with this mean of K.
        chains: Four by default.
        draws: Kept draws per chain. By default, until the run has converged, or can see that it
            will not and the density has settled.
        warmup: Iterations before the first draw.
        thin: Iterations per kept draw. A run with no `draws` thins further as it grows long.
        wait_for_k: If false, a run on 1,000 rows or more goes on for K only where that is quick,
            as the command's does. The segments need only the density.
        seed: One seed gives one result on one platform, whatever the threads or the executor.
        progress: Show a bar, on a terminal or in a notebook.
        executor: Where chains run. Threads by default.
        checkpoint: A file that follows the run. The same call resumes from it.

    Returns:
        The draws, with every summary of them. `fit.segments()` gives the segments.

    Raises:
        InputError: The data or a setting cannot be used.

    Warns:
        ConvergenceWarning: The run was too short, or was interrupted.
    """
    settings = Settings(chains, draws, warmup, thin, wait_for_k=wait_for_k)
    data, whole = draw_sample(data) if is_partitioned(data) else (data, None)
    is_default = base in (None, Gaussian())
    table = prepare(data, columns=columns, id=id, raw=raw, default_base=is_default, errors=errors)
    prior, base = (
        choose_prior(prior, expected_clusters, table),
        Gaussian() if base is None else base,
    )
    saver = open_checkpoint(checkpoint, table, prior, base, settings, seed)
    result = fit_table(table, prior, base, settings, seed, Surroundings(progress, executor, saver))
    result.warn()
    return result if whole is None else SampledFit.of(result, whole)


def open_checkpoint(
    path: PathLike | None,
    table: Table,
    prior: Prior,
    base: Gaussian,
    settings: Settings,
    seed: int | None,
) -> Checkpoint | None:
    """The checkpoint that belongs to this call, if one is wanted."""
    origin = {name: getattr(settings, name) for name in ("chains", "draws", "warmup", "thin")}
    origin = {"prior": prior, "base": base, "seed": seed, **origin}
    return None if path is None else Checkpoint(path, table, origin)


@one_blas_thread
def fit_table(
    table: Table,
    prior: Prior,
    base: Gaussian,
    settings: Settings,
    seed: int | None,
    around: Surroundings,
) -> Fit:
    """`fit`, for a table that is already encoded, and without the warning."""
    saver = around.checkpoint
    seed = choose_seed(saver.seed if saver and seed is None else seed)
    if saver and saver.is_format_1:
        base = replace(base, relevance=False)
    model = lay_out_model(table, prior, base, seed)
    check_chains(model, settings.chains or CHAINS)
    run = (saver and saver.resume(model)) or begin(model, settings, seed)
    return Fit(table, base, model, *finish(table, model, run, settings, around))


def lay_out_model(table: Table, prior: Prior, base: Gaussian, seed: int) -> Model:
    """The model as the sampler needs it."""
    measure = lay_out_base(table, base)
    return build_model(table.cells, prior, measure, shuffle(table.cells.rows, seed))


def lay_out_base(table: Table, base: Gaussian) -> Measure:
    """The base, checked against the table and with its defaults filled in."""
    if not isinstance(base, Gaussian):
        raise InputError(f"base must be a gm.Gaussian, got {base!r}")
    encoding = table.encoding
    if not encoding.raw and (base.mean is not None or base.scale is not None):
        raise InputError(
            "the base's mean and scale carry units",
            *(
                "Pass ",
                Option("raw", True),
                ", or size clusters with ",
                Option("width", of="Gaussian"),
            ),
        )
    if base == Gaussian() and not encoding.raw:
        base = Gaussian(relevance=True)
    measure = build_measure(base, table.cells, encoding.centre, encoding.spread)
    check_cluster_size(measure)
    return measure


def choose_prior(prior: Prior | str | None, expected_clusters: float | None, table: Table) -> Prior:
    """The prior that these two arguments ask for."""
    if expected_clusters is not None:
        if prior is not None:
            raise InputError(
                "the expected number of clusters sets the prior",
                *("Give ", Option("prior"), " or ", Option("expected_clusters"), ", not both. "),
                *("For another family, see ", Call("calibrate")),
            )
        return DirichletProcess.calibrate(table.cells.rows, mean=expected_clusters)
    if isinstance(prior, str):
        return parse_prior(prior)
    if prior is not None and not isinstance(prior, Prior):
        raise InputError(f"prior must be a prior such as gm.PitmanYor(0.25, 1), got {prior!r}")
    return prior or DEFAULT_PRIOR


def choose_seed(seed: int | None) -> int:
    """The user's seed, or a fresh one that can be reported and used again."""
    return secrets.randbits(31) if seed is None else check_count("seed", seed, least=0)
