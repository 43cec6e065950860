"""A saved fit: its table, its model and its run."""

from typing import NamedTuple

from gibbsmix.core.files import Contents
from gibbsmix.kernels.base import Gaussian
from gibbsmix.kernels.fields import measure_from_contents, measure_to_contents
from gibbsmix.priors.notation import parse_prior
from gibbsmix.sampler.chain.model import Model, build_model
from gibbsmix.sampler.runs.run import Run
from gibbsmix.storage.checks import check_floats, check_positions
from gibbsmix.storage.runs import pack_run, unpack_run
from gibbsmix.storage.tables import pack_table, unpack_table
from gibbsmix.tables.table import Table


class SavedFit(NamedTuple):
    """All that a `Fit` is made from."""

    table: Table
    base: Gaussian
    model: Model
    run: Run
    complete: bool


def pack_fit(fit: SavedFit) -> dict[str, Contents]:
    """The parts of the file."""
    facts = {"prior": str(fit.model.prior), "base": fit.base.to_dict(), "complete": fit.complete}
    return {
        "fit": Contents(facts, {"positions": fit.model.positions}),
        "table": pack_table(fit.table),
        "measure": measure_to_contents(fit.model.measure),
        "run": pack_run(fit.model, fit.run),
    }


def unpack_fit(parts: dict[str, Contents]) -> SavedFit:
    """The inverse of `pack_fit`."""
    (facts, arrays), table = parts["fit"], unpack_table(parts["table"])
    check_floats("base", parts["measure"].arrays)
    measure = measure_from_contents(parts["measure"], table.cells)
    check_positions(arrays["positions"], table.cells.rows)
    model = build_model(table.cells, parse_prior(facts["prior"]), measure, arrays["positions"])
    base, run = Gaussian.from_dict(facts["base"]), unpack_run(model, parts["run"])
    return SavedFit(table, base, model, run, facts["complete"])
