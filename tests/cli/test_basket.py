import pandas as pd

from tests import baskets


def test_fit_segments_order_lines_by_their_basket_and_score_follows(run):
    baskets.lines(baskets.counts(120)[0]).to_csv("lines.csv", index=False)
    run("fit lines.csv --basket aisle --out a SHORT")
    assert pd.read_csv("a/profiles.csv")["name"].str.match(r"\d\.\d× ").all()
    run("customers lines.csv --basket aisle --out table.csv")
    for file in ("lines.csv", "table.csv"):
        run(f"score a {file} --out scores.csv --force")
        scores, fitted = pd.read_csv("scores.csv"), pd.read_csv("a/assignments.csv")
        assert scores["segment"].equals(fitted["segment"])
