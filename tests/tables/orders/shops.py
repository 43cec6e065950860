"""One simulated shop, whose books are known, and the layouts in which real systems export it.

The column names and labels are those of each system's public export.
"""

import numpy as np
import pandas as pd


def shop(seed=0, people=60):
    """Lines with `order`, `customer`, `moment`, `product`, `quantity`, `price` and what follows."""
    rng = np.random.default_rng(seed)
    buyers = rng.permutation(np.repeat(np.arange(1, people + 1), 1 + rng.poisson(2, people)))
    minutes = np.sort(rng.choice(400 * 24 * 60, len(buyers), replace=False))
    order = np.repeat(np.arange(len(buyers)), rng.integers(1, 4, len(buyers)))
    product = rng.integers(25, size=len(order))
    fates = rng.choice(["paid", "cancelled", "refunded"], len(buyers), p=[0.8, 0.1, 0.1])
    lines = pd.DataFrame(
        {
            "order": 1001 + order,
            "customer": 100 + buyers[order],
            "moment": pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes[order], "min"),
            "product": np.char.add("P", product.astype(str)),
            "department": np.array(["Baby", "Café", "Frozen", "Tools", "Wine"])[product % 5],
            "quantity": rng.choice([1, 1, 2, 3, 4], len(order)),
            "price": np.random.default_rng(0).lognormal(3, 0.6, 25).round(2)[product],
            "rate": rng.choice([0, 0, 0.1, 0.25], len(order)),
            "fate": fates[order],
        }
    )
    lines["email"] = "c" + lines["customer"].astype(str) + "@example.com"
    lines["gross"] = (lines["quantity"] * lines["price"]).round(2)
    lines["discount"] = (lines["gross"] * lines["rate"]).round(2)
    lines["net"] = (lines["gross"] - lines["discount"]).round(2)
    lines["total"] = lines.groupby("order")["net"].transform("sum").round(2)
    lines["first"] = ~lines["order"].duplicated()
    lines["paid"] = lines["fate"] == "paid"
    return lines


def plain(lines, **more):
    """The simplest export, with further columns."""
    names = {"order": "order_id", "customer": "customer_id", "moment": "date", "net": "amount"}
    return lines[[*names, "product"]].rename(columns=names).assign(**more)


def books(lines, amount="net"):
    """The orders and the spend of each customer, in order of spend."""
    table = lines.groupby("customer").agg(orders=("order", "nunique"), spend=(amount, "sum"))
    return table.sort_values(["spend", "orders"]).to_numpy()


def _fates(lines, *labels):
    return lines["fate"].map(dict(zip(["paid", "cancelled", "refunded"], labels, strict=True)))


def _dollars(amounts):
    return amounts.map(lambda x: f"{'-' * (x < 0)}${abs(x):,.2f}")


def square(s):
    """Item details. A refund is a further, negative line."""
    sold = s[s["fate"] != "cancelled"].assign(sign=1)
    back = s[s["fate"] == "refunded"].assign(sign=-1)
    x = pd.concat([sold, back]).sort_values("moment", kind="stable")
    return {
        "Date": x["moment"].dt.date,
        "Time": x["moment"].dt.time,
        "Category": x["department"],
        "Item": x["product"],
        "Qty": x["sign"] * x["quantity"],
        "SKU": None,
        "Gross Sales": _dollars(x["sign"] * x["gross"]),
        "Discounts": _dollars(-x["sign"] * x["discount"]),
        "Net Sales": _dollars(x["sign"] * x["net"]),
        "Tax": _dollars(x["sign"] * x["net"] / 10),
        "Transaction ID": "t" + x["order"].astype(str),
        "Payment ID": "p" + x["order"].astype(str),
        "Event Type": x["sign"].map({1: "Payment", -1: "Refund"}),
        "Customer ID": "CU" + x["customer"].astype(str),
    }, books(s[s["paid"]])


def paypal(s):
    """Activity. A refunded payment is marked, and its refund is a line from the shop."""
    x = s[s["first"]].assign(kind="Express Checkout Payment")
    x["status"] = _fates(x, "Completed", "Denied", "Refunded")
    back = x[x["fate"] == "refunded"].assign(kind="Payment Refund", status="Completed")
    back = back.assign(total=-back["total"], order=back["order"] + 5000)
    out = x[:3].assign(kind="General Withdrawal", status="Completed", total=-500.0, email=None)
    x = pd.concat([x, back, out.assign(order=out["order"] + 9000)])
    return {
        "Date": x["moment"].dt.strftime("%m/%d/%Y"),
        "Name": "Name " + x["email"].str[:4],
        "Type": x["kind"],
        "Status": x["status"],
        "Currency": "USD",
        "Gross": x["total"],
        "Fee": (-0.03 * x["total"]).round(2),
        "Net": (0.97 * x["total"]).round(2),
        "From Email Address": x["email"].mask(x["total"] < 0, "shop@example.com"),
        "To Email Address": x["email"].where(x["total"] < 0, "shop@example.com"),
        "Transaction ID": "T" + x["order"].astype(str),
        "Balance": x["total"].cumsum().round(2),
    }, books(s[s["paid"]])


def amazon(s):
    """The flat file of orders. A price is the line's, and a promotion is still to come off."""
    return {
        "amazon-order-id": "112-" + s["order"].astype(str),
        "merchant-order-id": "M-" + s["order"].astype(str),
        "purchase-date": s["moment"].dt.strftime("%Y-%m-%dT%H:%M:%S+00:00"),
        "last-updated-date": "2025-03-01T00:00:00+00:00",
        "order-status": _fates(s, "Shipped", "Cancelled", "Cancelled"),
        "buyer-email": s["email"],
        "sku": s["product"],
        "item-status": _fates(s, "Shipped", "Unshipped", "Cancelled"),
        "quantity": s["quantity"],
        "currency": "EUR",
        "item-price": s["gross"],
        "item-tax": (s["gross"] * 0.19).round(2),
        "shipping-price": 4.99,
        "item-promotion-discount": s["discount"],
        "ship-promotion-discount": 4.99,
        "is-business-order": s["order"] % 7 == 0,
    }, books(s[s["paid"]])


def etsy(s):
    """Sold order items. An order's discount is on its first line, and each line has an id."""
    return {
        "Sale Date": s["moment"].dt.strftime("%m/%d/%y"),
        "Item Name": s["product"],
        "Buyer": "user" + s["customer"].astype(str),
        "Quantity": s["quantity"],
        "Price": s["price"],
        "Coupon Code": np.where(s["rate"] > 0, "SALE", None),
        "Discount Amount": (s.groupby("order")["discount"].transform("sum") * s["first"]).round(2),
        "Shipping Discount": 0,
        "Order Shipping": 4.5 * s["first"],
        "Item Total": s["gross"],
        "Currency": "USD",
        "Transaction ID": 4000 + s.index,
        "Date Paid": s["moment"].dt.strftime("%m/%d/%y"),
        "Order ID": s["order"],
        "Order Type": "online",
        "Payment Type": "online_cc",
    }, books(s)


def xero(s):
    """Sales invoices. An unpaid one is a sale, and a draft is not."""
    status = _fates(s, "Paid", "Draft", "Voided").mask(
        s["paid"] & (s["order"] % 5 == 0), "Awaiting Payment"
    )
    return {
        "ContactName": "Firm " + s["customer"].astype(str),
        "EmailAddress": s["email"].where(s["customer"] % 3 == 0),
        "InvoiceNumber": "INV-" + s["order"].astype(str),
        "InvoiceDate": s["moment"].dt.strftime("%d/%m/%Y"),
        "DueDate": (s["moment"] + pd.Timedelta(days=30)).dt.strftime("%d/%m/%Y"),
        "Total": s["total"],
        "InvoiceAmountPaid": s["total"] * (status == "Paid"),
        "InvoiceAmountDue": s["total"] * (status != "Paid"),
        "InventoryItemCode": s["product"],
        "Quantity": s["quantity"],
        "UnitAmount": s["price"],
        "Discount": 100 * s["rate"],
        "AccountCode": 200,
        "TaxType": "Tax on Sales",
        "Status": status,
    }, books(s[s["paid"]])


def magento(s):
    """Order items, with the order's total on each."""
    return {
        "item_id": 211131 + s.index,
        "status": _fates(s, "complete", "canceled", "order_refunded"),
        "created_at": s["moment"].dt.strftime("%m/%d/%Y"),
        "sku": s["product"],
        "price": s["price"],
        "qty_ordered": s["quantity"],
        "grand_total": s["total"],
        "increment_id": 100147000 + s["order"],
        "category_name_1": s["department"],
        "discount_amount": s.groupby("order")["discount"].transform("sum").round(2),
        "payment_method": "cod",
        "Year": s["moment"].dt.year,
        "Customer Since": "2016-7",
        "Customer ID": s["customer"],
    }, books(s[s["paid"]])


def superstore(s):
    """Sales are already net of the discount beside them."""
    return {
        "Row ID": s.index + 1,
        "Order ID": "CA-2024-" + s["order"].astype(str),
        "Order Date": s["moment"].dt.strftime("%m/%d/%Y"),
        "Ship Date": (s["moment"] + pd.Timedelta(days=3)).dt.strftime("%m/%d/%Y"),
        "Ship Mode": np.where(s["order"] % 2, "Second Class", "Standard Class"),
        "Customer ID": "CG-" + s["customer"].astype(str),
        "Customer Name": "Name " + (s["customer"] // 2).astype(str),
        "State": np.where(s["order"] % 3, "New York", "Texas"),
        "Product ID": s["product"],
        "Sales": s["net"],
        "Quantity": s["quantity"],
        "Discount": s["rate"],
        "Profit": (0.2 * s["gross"] - s["discount"]).round(2),
    }, books(s)


def classic_models(s):
    """Names without spaces, and a status that may or may not be a sale."""
    return {
        "ORDERNUMBER": s["order"],
        "QUANTITYORDERED": s["quantity"],
        "PRICEEACH": s["price"],
        "ORDERLINENUMBER": s.groupby("order").cumcount() + 1,
        "SALES": s["gross"],
        "ORDERDATE": s["moment"].dt.strftime("%m/%d/%Y 0:00"),
        "STATUS": _fates(s, "Shipped", "Cancelled", "Disputed"),
        "PRODUCTCODE": s["product"],
        "CUSTOMERNAME": "Toys " + s["customer"].astype(str),
    }, books(s[s["paid"]], "gross")


def rees46(s):
    """A shop's events, of which only some are purchases."""
    return {
        "event_time": s["moment"].dt.strftime("%Y-%m-%d %H:%M:%S UTC"),
        "event_type": _fates(s, "purchase", "view", "cart"),
        "product_id": s["product"],
        "category_code": s["department"],
        "price": s["price"],
        "user_id": s["customer"],
        "user_session": "s" + s["order"].astype(str),
    }, books(s[s["paid"]], "price")


def retail_case(s):
    """A return has a negative quantity and a negative rate."""
    x = pd.concat([s.assign(sign=1), s[~s["paid"]].assign(sign=-1)])
    return {
        "transaction_id": x["order"],
        "cust_id": x["customer"],
        "tran_date": x["moment"].dt.strftime("%d-%m-%Y"),
        "prod_subcat_code": x["order"] % 9 + 1,
        "Qty": x["sign"] * x["quantity"],
        "Rate": x["sign"] * x["price"],
        "Tax": 0,
        "total_amt": x["sign"] * x["gross"],
        "Store_type": np.where(x["order"] % 2, "e-Shop", "TeleShop"),
    }, books(s[s["paid"]], "gross")


def german_invoices(s):
    """Credit notes are positive, and a discount is a percentage."""
    back = s[~s["paid"]].assign(order=s["order"] + 5000, kind=_fates(s, "", "Storno", "Gutschrift"))
    x = pd.concat([s.assign(kind="Rechnung"), back])
    return {
        "Belegart": x["kind"],
        "Belegnummer": x["order"],
        "Belegdatum": x["moment"].dt.strftime("%d.%m.%Y"),
        "Kunden-Nr.": x["customer"],
        "Artikelnummer": x["product"],
        "Menge": x["quantity"],
        "Einzelpreis (€)": x["price"],
        "Rabatt %": 100 * x["rate"],
        "Währung": "EUR",
    }, books(s.assign(net=s["gross"] * (1 - s["rate"]) * s["paid"]))


LAYOUTS = [
    *(square, paypal, amazon, etsy, xero, magento),
    *(superstore, classic_models, rees46, retail_case, german_invoices),
]
