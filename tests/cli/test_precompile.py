"""What the second process compiles is what a first run goes on to need."""

import subprocess
from unittest import mock

import pytest
from numba.core import event

from gibbsmix.cli import precompile
from gibbsmix.kernels.scoring import score_mixtures
from gibbsmix.sampler.chain.iteration import iterate
from tests.fits import output_of, start_python

AFTER_PRECOMPILING = """
import sys, numpy, pandas
from numba.extending import is_jitted
from gibbsmix.cli import app, precompile

def loaded():
    modules = [module for name, module in sys.modules.items() if name.startswith("gibbsmix.")]
    functions = [each for module in modules for each in vars(module).values()]
    entries = [f for f in filter(is_jitted, functions) if f.targetoptions.get("nogil")]
    return {(each.__name__, signature) for each in entries for signature in each.signatures}

precompile.compile_summaries()
ready, table = loaded(), sys.argv[1] + "/wide.csv"
pandas.DataFrame(numpy.random.default_rng(0).poisson(3, (100, 45))).add_prefix("x").to_csv(table)
for number, file in enumerate([table, "data/cdnow_1997.csv"]):
    options = ["--out", f"{sys.argv[1]}/{number}", "--draws", "20", "--warmup", "20", "--seed", "1"]
    assert app.main(["fit", file, *options]) == 0
print(*(name for name, _ in loaded() - ready))
"""


def test_after_it_a_narrow_or_a_wide_table_compiles_only_the_sampler(tmp_path):
    out, _ = output_of(start_python(AFTER_PRECOMPILING, tmp_path))
    assert out.splitlines()[-1] == "iterate"


@pytest.mark.parametrize(
    ("compiled", "cores", "started"), [(iterate, 2, 1), (iterate, 1, 0), (score_mixtures, 2, 0)]
)
def test_it_starts_with_the_sampler_and_ends_with_the_command(compiled, cores, started):
    with (
        mock.patch.object(subprocess, "Popen") as start,
        mock.patch.object(precompile, "cores", return_value=cores),
        precompile.on_a_second_core(),
    ):
        event.start_event("numba:compile", {"dispatcher": compiled})
        assert start.call_count == started
        assert not start.return_value.kill.called
    assert start.return_value.kill.call_count == started
