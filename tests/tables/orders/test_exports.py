"""Exports as shops really write them agree with the books, or are refused with the remedy."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gibbsmix as gm
from gibbsmix.tables.orders import lines as blocks
from gibbsmix.tables.orders import rollup
from gibbsmix.tables.orders.roles import are_order_lines
from tests.tables.orders.shops import LAYOUTS, books, classic_models, plain, shop

INPUTS = Path(__file__).parent / "inputs"
S = shop()
PAID = S[S["paid"]]


def check(export, expected, **options):
    """The table agrees with the books, and the reconciliation leads from the file to the table."""
    table = gm.customers(export, **options)
    found = table.sort_values(["spend", "orders"])[["orders", "spend"]].to_numpy()
    np.testing.assert_allclose(found, expected, atol=0.06)
    *steps, (_, lines, spend, _) = json.loads(table.attrs["reconciliation"])[1]
    assert sum(step[1] or 0 for step in steps) == lines
    assert sum(step[2] for step in steps) == pytest.approx(spend) == table["spend"].sum()
    return table


def labelled(*labels):
    return S["fate"].map(dict(zip(["paid", "cancelled", "refunded"], labels, strict=True)))


@pytest.mark.parametrize(
    ("name", "figure", "right"),
    [
        ("shopify_refunded", "spend", 39_564),
        ("shopify_refunded", "products", 714),
        ("stripe_payments", "spend", 22_288),
        ("credit_notes", "spend", 29_304),
        ("discount_column", "spend", 82_620),
        ("line_price_is_total", "spend", 63_585),
        ("first_line_only", "spend", 50_788),
        ("unix_seconds", "spend", 27_700),
        ("guest_zero", "customers", 300),
        ("email_case", "customers", 220),
        ("woo_lines", "customers", 220),
        ("future_date", "recency", 138.5),
    ],
)
def test_reported_files_give_their_right_values(name, figure, right):
    table = gm.customers(INPUTS / f"{name}.csv.gz")
    figures = {"customers": len(table), "recency": table["recency_days"].median()}
    assert (figures | dict(table.sum(numeric_only=True).round()))[figure] == right


@pytest.mark.parametrize("layout", LAYOUTS)
def test_public_layouts_agree_with_the_books(layout, tmp_path):
    columns, expected = layout(S)
    pd.DataFrame(columns).to_csv(file := tmp_path / "export.csv", index=False)
    assert are_order_lines(gm.read(file))
    if layout is classic_models:
        with pytest.raises(gm.InputError, match=r"'Disputed' \(19 lines, 976.83\).*keep=.*Shipped"):
            gm.customers(file)
    check(file, expected, keep={"status": "shipped"} if layout is classic_models else None)


@pytest.mark.parametrize(
    "names",
    [
        ["N° de commande", "Code client", "Date de commande", "Montant HT", "Produit"],
        ["Nº pedido", "ID cliente", "Fecha", "Importe (EUR)", "Artículo"],
        ["Bestellnummer", "Kundennummer", "Bestelldatum", "Gesamtbetrag", "Artikel"],
        ["Numer zamówienia", "Klient", "Data", "Kwota", "Produkt"],
        ["注文番号", "顧客ID", "注文日", "金額", "商品名"],
    ],
)
def test_columns_are_found_in_other_languages(names):
    assert "products" in check(plain(S).set_axis(names, axis=1), books(S))


@pytest.mark.parametrize(
    "more",
    [
        {"Statut": labelled("Terminée", "Annulée", "Remboursée")},
        {"estado": labelled("ENTREGADO", "cancelado", "devuelto")},
        {"post_status": labelled("wc-completed", "wc-pending", "wc-refunded")},
        {"outcome": labelled("bezahlt", "storniert", "erstattet")},
        {"status": labelled("paid", "failed", "refunded").where(S["first"])},
        {"cancel_reason": labelled(None, "customer", "inventory")},
        {"Stornogrund": labelled(None, "Kunde", "Lager")},
        {"is_cancelled": labelled(0, 1, 0), "returned": labelled("nein", "nein", "ja")},
        {"cancelled_at": S["moment"].mask(S["paid"]), "fulfillment_status": "pending"},
        {"paid": S["paid"]},
    ],
)
def test_lines_that_are_no_sale_are_left_out(more):
    check(plain(S, **more), books(PAID))


@pytest.mark.parametrize("order", ["order_id", "invoice_id"])
@pytest.mark.parametrize(
    "more", [{"livemode": S["paid"]}, {"test_mode": ~S["paid"]}, {"sandbox": ~S["paid"]}]
)
def test_a_test_payment_is_no_sale_even_with_an_invoice(more, order):
    check(plain(S, **more).rename(columns={"order_id": order}), books(PAID))


def test_harmless_columns_change_nothing():
    harmless = {
        "status": np.array(["Gold", "Silver", "Cancelled"])[S["customer"] % 3],
        "type": np.where(S["order"] % 2, "Dine-in", "Kiosk"),
        "payment_type": np.where(S["order"] % 2, "Credit", "Bank transfer"),
        "shipping_status": np.where(S["order"] % 2, "pending", "with courier"),
        "ab_test": S["order"] % 2,
        "rating": S["order"] % 5 + 1,
        "tax": S["net"] / 5,
        "currency": np.where(S["order"] % 2, "usd", "USD"),
        "customer_number": None,
        "account_id": 1,
        "user_id": S["order"] % 4,
        "subtotal": S["gross"].astype(str).mask(S.index == 3, "about 12"),
    }
    check(plain(S, **harmless).rename(columns={"customer_id": "customer"}), books(S))


@pytest.mark.parametrize(
    "more",
    [
        {"status": labelled(1, 5, 7)},
        {"type": labelled("I", "C", "C")},
        {"Dr/Cr": labelled("DR", "CR", "CR")},
        {"status": labelled("paid", "x9", "x9")},
    ],
)
def test_codes_are_refused_until_keep_settles_them(more):
    ((name, labels),) = more.items()
    with pytest.raises(gm.InputError, match=rf"not plain.*\(307 lines, 13,520.77\).*keep=..{name}"):
        gm.customers(plain(S, **more))
    check(plain(S, **more), books(PAID), keep={name: [labels[S["paid"]].iloc[0]]})
    with pytest.raises(gm.InputError, match=r"no line's .* is 'typo'"):
        gm.customers(plain(S, **more), keep={name: ["typo"]})


@pytest.mark.parametrize(
    "form", ["noun", "negative", "marked too", "codes", "flag", "prefix", "quantity"]
)
def test_a_return_comes_off_once_however_it_is_written(form):
    back = S[~S["paid"]].assign(order=lambda lines: lines["order"] + 5000)
    lines = pd.concat([S.assign(back=False), back.assign(back=True)], ignore_index=True)
    is_back, sign = lines["back"], 1 - 2 * lines["back"]
    more = {
        "noun": {"Type de document": np.where(is_back, "Avoir", "Facture")},
        "negative": {
            "amount": sign * lines["net"],
            "status": np.where(is_back, "refunded", "paid"),
        },
        "marked too": {
            "amount": sign * lines["net"],
            "status": np.where(is_back | lines["paid"], "paid", "refunded"),
        },
        "codes": {"amount": sign * lines["net"], "type": np.where(is_back, "C", "D")},
        "flag": {"Retoure": is_back},
        "prefix": {"order_id": np.where(is_back, "CN-", "INV-") + lines["order"].astype(str)},
        "quantity": {"qty": sign * lines["quantity"]},
    }
    check(plain(lines, **more[form]), books(S.assign(net=S["net"] * S["paid"])))


def test_a_refund_of_a_part_leaves_the_rest():
    back = (S["total"] / 4).round(2).where(~S["paid"], 0)
    export = plain(S, status=labelled("Paid", "Refunded", "Partially refunded"), refund_amount=back)
    check(export, books(S.assign(net=S["net"] - back * S["first"])))
    with pytest.raises(gm.InputError, match="is 'Partially refunded'"):
        gm.customers(export.drop(columns="refund_amount"))


def priced(**more):
    return plain(S, **more).drop(columns="amount")


@pytest.mark.parametrize(
    ("more", "amount"),
    [
        ({"Stück": S["quantity"], "Preis": S["price"], "Rabatt": S["discount"]}, "net"),
        ({"pcs": S["quantity"], "price": S["price"], "disc_pct": 100 * S["rate"]}, "net"),
        ({"qty": S["quantity"], "price": S["price"], "discount": 100 * S["rate"]}, "net"),
        ({"qty": S["quantity"], "unit_price": S["gross"]}, "gross"),
        ({"boxes": S["quantity"], "price": S["gross"]}, "gross"),
        ({"qty": S["quantity"], "value": S["price"]}, "gross"),
        ({"qty": S["quantity"], "value": S["gross"], "coupon": S["discount"]}, "net"),
        ({"qty": S["quantity"], "price": S["price"], "discount": S["price"] * S["rate"]}, "net"),
        ({"kg": S["quantity"] / 8, "price_per_kg": 8 * S["price"]}, "gross"),
        ({"line_total": S["net"].where(S["order"] < 1020), "sales": S["net"]}, "net"),
        ({"subtotal": S["gross"], "discount": -S["discount"]}, "net"),
        ({"qty": S["quantity"], "price": S["price"], "order_total": S["total"]}, "net"),
    ],
)
def test_values_decide_how_the_amount_is_worked_out(more, amount):
    check(priced(**more), books(S, amount))


def test_a_percent_sign_in_the_cells_makes_a_discount_a_percentage(tmp_path):
    off = (100 * S["rate"]).map("{:.0f}%".format)
    priced(qty=S["quantity"], price=30 * S["price"], discount=off).to_csv(tmp_path / "a.csv")
    check(tmp_path / "a.csv", books(S.assign(net=30 * S["gross"] * (1 - S["rate"]))))


def test_further_lines_may_repeat_the_date_and_nothing_else():
    heading = {"order_id": S["order"], "customer_id": S["customer"]}
    check(plain(S, **{name: x.where(S["first"]) for name, x in heading.items()}), books(S))


def test_a_doubtful_amount_is_refused_with_the_formulas_that_settle_it():
    with pytest.raises(gm.InputError, match=r"'boxes' holds small.*amount='boxes\*price'"):
        gm.customers(priced(boxes=S["quantity"], price=S["price"]))
    export = priced(
        **{"qty": S["quantity"], "price (net)": 100 * S["price"], "discount": 100 * S["rate"]}
    )
    with pytest.raises(gm.InputError, match="10, 25, which may be percentages or money"):
        gm.customers(export)
    check(export, books(S), amount="qty*price (net)*(1-discount/100) / 100")
    with pytest.raises(gm.InputError, match="nor a formula"):
        gm.customers(export, amount="qty/discount")


def test_currencies_need_rates_or_a_choice():
    with pytest.raises(gm.InputError, match=r"column 'currency'.*'JPY' \(125 lines.*rates=.*keep="):
        gm.customers(INPUTS / "currencies.csv.gz")
    codes = np.array(["USD", "EUR", "JPY"])[S["order"] % 3]
    export = plain(S, amount=S["net"] / np.array([1, 1.08, 0.007])[S["order"] % 3], ccy=codes)
    check(export, books(S), rates={"eur": 1.08, "JPY": 0.007})
    check(export, books(S[codes != "JPY"]), rates={"EUR": 1.08}, keep={"ccy": ["USD", "EUR"]})
    with pytest.raises(gm.InputError, match="no rate for 'JPY'"):
        gm.customers(export, rates={"USD": 1, "EUR": 1.08})


@pytest.mark.parametrize("nobody", [0, -1, 99999, "Guest", "Walk-in Customer", "Laufkundschaft"])
def test_a_placeholder_is_nobody_and_a_wholesaler_stays(nobody):
    lines = S.assign(customer=S["customer"].mask(S["order"] % 3 == 0, 101))
    is_guest = S["order"] % 6 == 1
    export = plain(lines, customer_id=lines["customer"].astype(str).mask(is_guest, str(nobody)))
    notes = check(export, books(lines[~is_guest])).attrs["notes"]
    assert f"Left out: {is_guest.sum()} lines with no customer" in " ".join(notes)


def test_customers_who_are_numbered_from_zero_are_all_real():
    check(plain(S, customer_id=S["customer"] - 101), books(S))


def test_guests_are_told_apart_by_their_address_whatever_their_id():
    is_guest = S["order"] % 3 == 0
    check(plain(S, customer_id=S["customer"].mask(is_guest, 1), email=S["email"]), books(S))
    check(plain(S, customer_id=S["order"], email=S["email"]), books(S))


def test_spellings_of_one_name_are_one_customer_and_opaque_ids_keep_their_case():
    names = np.array(["Firm ", "Firm\u00a0", "FIRM  "])[S["order"] % 3] + S["customer"].astype(str)
    check(plain(S, customer_id=names), books(S))
    ids = np.where(S["customer"] % 2, "aB", "Ab") + (S["customer"] // 2).astype(str)
    check(plain(S, customer_id=ids), books(S))


def test_ids_that_a_spreadsheet_has_cut_are_refused_as_text_and_as_numbers():
    file = INPUTS / "scientific_ids.csv.gz"
    for export in (file, pd.read_csv(file)):
        with pytest.raises(gm.InputError, match="spreadsheet has cut"):
            gm.customers(export)


@pytest.mark.parametrize(
    "stray", ["1970-01-01", "0000-00-00", "2004-03-01", "2026-01-05", "9999-12-31"]
)
def test_a_stray_date_sets_neither_as_of_nor_a_tenure(stray):
    is_stray = S["order"].isin([1030, 1090])
    export = plain(S, date=S["moment"].dt.strftime("%Y-%m-%d").mask(is_stray, stray))
    pd.testing.assert_frame_equal(gm.customers(export), gm.customers(export[~is_stray]))


def test_many_lines_on_one_far_day_are_undated_too():
    export = plain(S, date=S["moment"].where(S["paid"], pd.Timestamp("2099-12-31")))
    check(export, books(PAID))


@pytest.mark.parametrize("unit", ["s", "ms"])
def test_unix_times_are_read(unit):
    times = (S["moment"] - pd.Timestamp(0)) // pd.Timedelta(1, unit)
    pd.testing.assert_frame_equal(gm.customers(plain(S, date=times)), gm.customers(plain(S)))


def test_what_comes_after_the_first_lines_is_still_seen(monkeypatch):
    monkeypatch.setattr(rollup, "_SAMPLE_LINES", 100)
    monkeypatch.setattr(blocks, "_BLOCK_ROWS", 101)
    late = S["order"] > 1100
    export = plain(S, status=labelled("paid", "cancelled", "refunded").where(late, "paid"))
    heading = ["order_id", "customer_id", "date", "status"]
    export[heading] = export[heading].where(S["first"])
    check(export, books(S[S["paid"] | ~late]))
    with pytest.raises(gm.InputError, match="several currencies"):
        gm.customers(plain(S, currency=np.where(late, "EUR", "USD")))
    with pytest.raises(gm.InputError, match="'discount' was zero"):
        gm.customers(priced(qty=S["quantity"], price=S["price"], discount=S["rate"] * late))


def test_a_basket_gives_each_customers_shares_with_rare_levels_pooled():
    rare = S["department"].mask(S["order"] == 1001, "Caviar").mask(S["order"] == 1002)
    table = gm.customers(plain(S, department=rare), basket="department")
    spend = S.pivot_table(
        "net", "customer", rare.replace("Caviar", None).fillna("(other)"), "sum", 0
    )
    shares = spend.div(spend.sum(axis=1), axis=0).add_prefix("department: ")
    assert set(table.filter(like="department")) == set(shares)
    np.testing.assert_allclose(table[shares.columns], shares)
    assert "basket='department'" in " ".join(gm.customers(plain(S, department=rare)).attrs["notes"])
