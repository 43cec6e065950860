"""Migration counts what customers were really given, and tells moved borders from moved people."""

import numpy as np
import pandas as pd

from gibbsmix.outcomes.migration import migration, movements
from gibbsmix.report import segments_text


def labels(ids, segments):
    return pd.Series(segments, pd.Index(list(ids), name="id"))


def test_rows_sum_to_the_earlier_sizes_and_columns_to_todays():
    earlier, today = labels("abcdd", [1, 1, 2, 2, 1]), labels("ddbx", [2, 2, 1, 1])
    moves = migration(today, earlier, today.to_numpy())
    assert moves.index.name == "earlier segment"
    assert moves.to_dict("index") == {
        0: {0: 0, 1: 1, 2: 0},
        1: {0: 1, 1: 1, 2: 1},
        2: {0: 1, 1: 0, 2: 1},
    }


def test_a_customer_whom_the_earlier_model_leaves_in_place_has_not_moved():
    earlier, today = labels("abcde", [1, 1, 1, 1, 2]), labels("fdcba", [2, 2, 2, 2, 1])
    predicted = np.array([2, 2, 1, 1, 2])
    changes = ["stayed", "redrawn", "redrawn", "moved", "gone", "new"]
    assert movements(today, earlier, predicted)["change"].sort_index().tolist() == changes
    moves = migration(today, earlier, predicted)
    assert moves.loc[1].to_dict() == {0: 0, 1: 1, 2: 1, -2: 2}
    assert segments_text.migration_cells(moves).loc[1].tolist() == ["0", "1", "1 (+2)"]
    assert "are 2 whose segment changed only because a border" in segments_text.migration(moves)


def test_without_ids_in_common_it_says_that_the_earlier_model_was_asked():
    today = labels("ab", [1, 2])
    for earlier in (None, labels("xy", [1, 2]), pd.Series([1, 2])):
        moves = migration(today, earlier, np.array([2, 2]))
        assert moves.index.name == "segment by the earlier model"
        assert moves.to_dict("index") == {2: {1: 1, 2: 1}}
