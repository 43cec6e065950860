"""The Matplotlib plots."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

import gibbsmix as gm
from gibbsmix.report.palette import colour
from gibbsmix.report.records import FitRecord


@pytest.fixture
def ax():
    return FigureCanvasAgg(Figure()).figure.subplots()


PLOTS = {
    "density": lambda fit, segments, comparison, ax: fit.plot_density("$x^$", ax=ax),
    "contours": lambda fit, segments, comparison, ax: fit.plot_density(ax=ax),
    "priors": lambda fit, segments, comparison, ax: comparison.plot_k(ax=ax),
    "profiles": lambda fit, segments, comparison, ax: segments.plot_profiles(ax=ax),
    "map": lambda fit, segments, comparison, ax: segments.plot_map(ax=ax),
    "migration": lambda fit, segments, comparison, ax: segments.plot_migration(ax=ax),
}


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_uses_the_given_axes_and_takes_no_name_for_a_formula(
    name, fit, segments, comparison, ax
):
    assert PLOTS[name](fit, segments, comparison, ax) is ax
    ax.figure.canvas.draw()
    texts = [text.get_text() for text in ax.findobj(Text)]
    assert any("$x^$" in text for text in texts)
    assert name == "density" or any("<script>" in text for text in texts)


@pytest.mark.parametrize("name", ["plot_profiles", "plot_map", "plot_migration"])
def test_a_segment_keeps_its_colour_when_another_vanishes(name, fit, ax):
    earlier = fit.segments()
    earlier.profiles.index = earlier.profiles.index + 3
    earlier.highest_number, earlier.customers = 6, None
    later = fit.segments(2, like=earlier)
    getattr(later, name)(ax=ax)
    badges = [text for text in ax.texts if text.get_bbox_patch()]
    shown = {(int(x.get_text()), to_hex(x.get_bbox_patch().get_facecolor())) for x in badges}
    assert shown >= {(number, colour(number)) for number in later.names}
    assert len(shown) == len(dict(shown))
    assert min(later.names) > 3


def test_the_bars_are_the_posterior_of_k(fit, ax, monkeypatch):
    monkeypatch.setattr(FitRecord, "converged", True)
    bars = fit.plot_k(ax=ax).containers[-1]
    heights = {round(bar.get_center()[0]): bar.get_height() for bar in bars}
    assert heights == pytest.approx({k: np.mean(fit.k == k) for k in heights})
    assert sum(heights.values()) > 0.98


def test_an_undetermined_k_is_drawn_chain_by_chain(fit, ax):
    assert not fit.plot_k(ax=ax).containers
    for line, chain in zip(ax.lines, fit.k, strict=True):
        assert list(line.get_ydata()) == [np.mean(chain == k) for k in line.get_xdata()]


def test_the_lines_are_the_priors_laws(ax):
    first, _ = gm.plot_priors([gm.DirichletProcess(1), "py(0.5,1)"], 3, ax=ax).lines
    np.testing.assert_allclose(first.get_xydata(), [[1, 1 / 3], [2, 1 / 2], [3, 1 / 6]])


def test_the_similarity_matrix_is_ordered_into_blocks(fit, ax):
    shares = fit.plot_similarity(30, ax=ax).images[0].get_array()
    assert shares.shape == (30, 30)
    assert (np.diag(shares, 1) < 0.1).sum() == 2


def test_what_cannot_be_drawn_says_why(fit, ax):
    with pytest.raises(gm.InputError, match="like="):
        fit.segments().plot_migration(ax=ax)
    with pytest.raises(gm.InputError, match="one or two"):
        fit.plot_density(["$x^$", "<script>", "=1+1"], ax=ax)
