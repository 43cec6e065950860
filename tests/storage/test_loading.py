"""What is saved comes back the same, and a file that is not right never reaches compiled code."""

import copy
import pickle
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import example, given, settings
from hypothesis import strategies as st

import gibbsmix as gm
from gibbsmix.storage import netcdf
from tests.fits import assert_same_draws, customers, short_fit

pytestmark = pytest.mark.filterwarnings("ignore::gibbsmix.ConvergenceWarning")

PRIORS = [
    *("dp(1)", "dp(gamma(0.001,0.001))", "py(beta(0.1,2),gamma(1,1))", "py(0.3,-0.1)"),
    *("ngg(0.25,2)", "ngg(beta(1,1),gamma(0.01,1))", "finite(1)", "finite(poisson(3,loc=1),0.5)"),
]
BASES = [
    gm.Gaussian(),
    gm.Gaussian(covariance="shared"),
    gm.Gaussian(covariance="diagonal", width=0.3, mean_precision=gm.Gamma(0.001, 0.001)),
]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "good.nc"
    short_fit(customers(), columns=["spend", "balance", "orders", "channel"], draws=6).save(path)
    return path


def assert_same_fit(one, other):
    assert_same_draws(one, other)
    assert (str(one.prior), one.base, one.seed) == (str(other.prior), other.base, other.seed)
    pd.testing.assert_frame_equal(one.columns, other.columns)
    pd.testing.assert_frame_equal(one.posterior.table.frame, other.posterior.table.frame)
    np.testing.assert_equal(one.posterior.table.cells, other.posterior.table.cells)
    assert_same_draws(one.extend(3), other.extend(3))


@settings(max_examples=20)
@given(
    rows=st.integers(20, 50),
    prior=st.sampled_from(PRIORS),
    base=st.sampled_from(BASES),
    columns=st.sets(st.sampled_from(["spend", "balance", "orders", "channel"]), min_size=1),
    name=st.text(min_size=1),
    options=st.fixed_dictionaries(
        {"chains": st.integers(1, 3), "draws": st.integers(1, 9), "thin": st.integers(1, 3)}
    ),
    seed=st.integers(0, 2**70),
)
@example(20, PRIORS[1], BASES[2], {"spend"}, "a/b\0é", {}, 0)
def test_a_loaded_fit_equals_the_saved_one_and_goes_on_like_it(
    tmp_path_factory, rows, prior, base, columns, name, options, seed
):
    table = customers(rows).rename(columns={"spend": f"x{name}x"})
    places = [customers().columns.get_loc(column) for column in sorted(columns)]
    fit = short_fit(table, gm.parse_prior(prior), base, columns=places, seed=seed, **options)
    path = tmp_path_factory.getbasetemp() / "round_trip.nc"
    fit.save(path)
    assert_same_fit(gm.load(path), fit)


def test_a_base_in_the_units_of_the_data_is_saved(tmp_path):
    base = gm.Gaussian(gm.Normal(1, 50), 0.1, 5, [[2, 0.5], [0.5, 30]])
    fit = short_fit("data/faithful.csv", base=base, raw=True)
    fit.save(tmp_path / "fit.nc")
    assert_same_fit(gm.load(tmp_path / "fit.nc"), fit)


def test_a_fit_pickles_with_its_summaries():
    fit = short_fit(customers(), gm.parse_prior(PRIORS[-1]))
    summary, sample = fit.summary(), fit.sample(3)
    twin = pickle.loads(pickle.dumps(fit))
    assert twin.summary() == summary
    pd.testing.assert_frame_equal(twin.sample(3), sample)
    assert_same_fit(twin, fit)


def test_arviz_opens_a_saved_fit(saved):
    import arviz

    np.testing.assert_array_equal(arviz.from_netcdf(saved).posterior["k"], gm.load(saved).k)


@settings(max_examples=40)
@given(share=st.floats(0, 1), cut=st.booleans())
def test_a_file_that_is_cut_or_has_one_wrong_bit_is_refused_by_name(saved, share, cut):
    content = bytearray(saved.read_bytes())
    at = int(share * (len(content) - 1))
    content[at] ^= 1
    saved.with_name("bad.nc").write_bytes(content[:at] if cut else content)
    with pytest.raises(gm.InputError, match=r"bad\.nc (is damaged|was cut short)"):
        gm.load(saved.with_name("bad.nc"))


class Trap:
    """Unpickling this makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_foreign_newer_and_edited_files_are_refused_by_name(saved, tmp_path, monkeypatch):
    (tmp_path / "pickle.nc").write_bytes(pickle.dumps(Trap(tmp_path / "sprung")))
    xr.Dataset({"k": ("draw", [1, 2])}).to_netcdf(tmp_path / "foreign.nc", engine="h5netcdf")
    short_fit(customers(), checkpoint=tmp_path / "checkpoint.nc")
    (tmp_path / "edited.nc").write_bytes(saved.read_bytes())
    with h5py.File(tmp_path / "edited.nc", "r+") as file:
        file["gibbsmix_run/labels"][0] = 99
    with monkeypatch.context() as patch:
        patch.setattr(netcdf, "FORMAT", netcdf.FORMAT + 1)
        netcdf.save(tmp_path / "newer.nc", "something new", {})
    causes = {
        "pickle": "not a gibbsmix file",
        "foreign": "not saved by gibbsmix",
        "checkpoint": "holds 'checkpoint'",
        "edited": "(damaged|changed)",
        "newer": "newer gibbsmix",
        "absent": "does not exist",
    }
    for name, cause in causes.items():
        with pytest.raises(gm.InputError, match=rf"{name}\.nc.*{cause}"):
            gm.load(tmp_path / f"{name}.nc")
    assert not (tmp_path / "sprung").exists()


def read_parts(path, kind):
    with netcdf.opened(path, kind) as (_, parts):
        return parts


def refuses(monkeypatch, parts):
    """Whether `load` refuses these parts, as from a file whose checksum is right."""
    monkeypatch.setattr(netcdf, "_read", lambda *_: ("fit", parts))
    try:
        gm.load(__file__)
    except gm.InputError as error:
        return str(error).startswith(f"{__file__} is damaged")
    return False


def test_no_array_may_be_missing_short_narrow_or_out_of_range(saved, monkeypatch):
    def spoilt(array):
        yield array[:-1] if array.ndim else array[None]
        yield array[..., :-1] if array.ndim else array[None]
        yield array.astype(np.int8)
        for value in {"f": [np.nan], "i": [-1, 10**6]}.get(array.dtype.kind, []):
            yield np.where(np.arange(array.size).reshape(array.shape), array, value).astype(
                array.dtype
            )

    good = read_parts(saved, "fit")
    assert not refuses(monkeypatch, good)
    for part in ("fit", "measure", "run"):
        facts, arrays = good[part]
        for name, array in arrays.items():
            if not array.size or name == "trace.log_posterior":  # It may be infinite.
                continue
            others = {key: value for key, value in arrays.items() if key != name}
            for number, bad in enumerate([{}, *({name: each} for each in spoilt(array))]):
                parts = good | {part: netcdf.Contents(facts, others | bad)}
                assert refuses(monkeypatch, parts), (name, number)


@pytest.mark.parametrize(
    ("part", "where", "value"),
    [
        ("fit", [0, "prior"], "__import__('os').getpid()"),
        ("fit", [0, "prior"], "finite(1)"),
        ("measure", [0, "covariance"], "diagonal"),
        ("measure", [0, "kappa_shape"], "1"),
        ("table", [0, "encoding", "categorical", 0, 1], ["web"]),
        ("table", [0, "encoding", "numeric", 0, "spread"], float("nan")),
        ("run", [0, "goal", "warmup"], 41),
        ("run", [0, "goal", "thin"], 0),
        ("run", [0, "goal", "partition_stride"], 2),
        ("run", [0, "chains"], []),
        ("run", [0, "chains", 0, "iteration"], 45),
        ("run", [0, "chains", 0, "iteration"], -5),
        ("run", [0, "chains", 0, "generator"], {}),
        ("run", [0, "chains", 0, "moves", "anchored"], 1.5),
        ("run", [1, "partitions", (3, 5)], 200),
        ("run", [1, "snapshot.cluster.size", 0], 1000),
        ("run", [1, "trace.k", 2], 50),
        ("run", [1, "state.prior.discount", 0], 1.0),
        ("run", [1, "state.base.mean_precision", 0], -1.0),
    ],
)
def test_parts_that_disagree_are_refused(saved, monkeypatch, part, where, value):
    parts = copy.deepcopy(read_parts(saved, "fit"))
    holder = parts[part]
    for key in where[:-1]:
        holder = holder[key]
    holder[where[-1]] = value
    assert refuses(monkeypatch, parts)


def test_an_inconsistent_checkpoint_is_refused(tmp_path):
    path = tmp_path / "run.nc"
    short_fit(customers(), checkpoint=path)
    parts = read_parts(path, "checkpoint")
    parts["run"].arrays["labels"][0] = -5
    netcdf.save(path, "checkpoint", parts)
    with pytest.raises(gm.InputError, match=r"run\.nc is damaged.*labels"):
        short_fit(customers(), checkpoint=path)
