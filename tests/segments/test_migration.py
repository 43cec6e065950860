"""Migration counts what customers were really given, with those who came and those who went."""

import numpy as np
import pandas as pd

from gibbsmix.segments.migration import migration


def labels(ids, segments):
    return pd.Series(segments, pd.Index(list(ids), name="id"))


def test_rows_sum_to_the_earlier_sizes_and_columns_to_todays():
    earlier, today = labels("abcdd", [1, 1, 2, 2, 1]), labels("ddbx", [2, 2, 1, 1])
    moves = migration(today, earlier, np.array([9, 9, 9, 9]))
    assert moves.index.name == "earlier segment"
    assert moves.to_dict("index") == {
        0: {0: 0, 1: 1, 2: 0},
        1: {0: 1, 1: 1, 2: 1},
        2: {0: 1, 1: 0, 2: 1},
    }


def test_without_ids_in_common_it_says_that_the_earlier_model_was_asked():
    today = labels("ab", [1, 2])
    for earlier in (None, labels("xy", [1, 2]), pd.Series([1, 2])):
        moves = migration(today, earlier, np.array([2, 2]))
        assert moves.index.name == "segment by the earlier model"
        assert moves.to_dict("index") == {2: {1: 1, 2: 1}}
