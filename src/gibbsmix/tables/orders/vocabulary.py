"""What shops call their columns and their statuses, in the languages of the usual exports.

The patterns match `plain` text. A role's patterns run from the most telling to the least.
"""

import re
import unicodedata
from functools import lru_cache

from gibbsmix.tables.names import words

CURRENCIES = (
    "(usd|eur|gbp|jpy|chf|cad|aud|nzd|sek|nok|dkk|pln|czk|huf|ron|try|rub|uah|inr|cny|rmb|hkd|sgd"
    "|krw|twd|thb|idr|myr|php|vnd|brl|mxn|ars|clp|cop|zar|ngn|aed|sar|ils|pkr)"
)
_FILLERS = {"de", "del", "della", "di", "du", "da", "do", "d", "la", "of", "the", "utc", "gmt"}


def _unaccented(text: str) -> str:
    text = unicodedata.normalize("NFKD", text).translate(str.maketrans("łøıæ", "loia"))
    return "".join(letter for letter in text if not unicodedata.combining(letter))


@lru_cache(4096)
def plain(text: str) -> str:
    """`N° de Commande` as `n commande`, and `Übersicht` as `ubersicht`."""
    parts = _unaccented(words(unicodedata.normalize("NFKC", text))).split()
    return " ".join([part for part in parts if part not in _FILLERS] or parts)


@lru_cache(256)
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(_unaccented(pattern))


def is_called(text: str, pattern: str) -> bool:
    """Whether the whole text matches, but for a currency or a unit at its end."""
    bare = re.sub(f"( in| en)? ({CURRENCIES}|cents|minor|ms|unix|local)$", "", plain(text))
    return bool(_compiled(pattern).fullmatch(bare))


def mentions(text: str, pattern: str) -> bool:
    """Whether any part of the text matches."""
    return bool(_compiled(pattern).search(plain(text)))


def _pair(one: str, other: str) -> str:
    """Two words in either order, as in `customer id`, `id cliente` and `kundennummer`."""
    return f"({one} ?{other}|{other} ?{one})"


_NUMBER = (
    "(id|no|n|nr|nro|num|number|nummer|numero|numer|key|code|codigo|codice|cod|kod|ref|reference"
    "|uuid|guid|identifiant|numarasi|cislo|номер|код|番号|コード|编号|号|번호)"
)
_BUYER = (
    "(customer|cust|client|cliente|buyer|shopper|purchaser|household|kunden?|kunde?|kaufer|debitor"
    "|debiteur|acheteur|comprador|klant|klienta?|kontrahent|asiakas|musteri|zakaznik|клиента?"
    "|покупател[ья]|顧客|客户|고객)"
)
_HOLDER = (
    "(member|user|account|contact|partner|donor|patient|guest|payer|person|subscriber|loyalty"
    "|loyalty card|usuario|utente|会員|会员|用户)"
)
_ORDER = (
    "(order|ordre|bestell(ung)?|bestel(ling)?|auftrags?|commande|pedido|orden|ordine|encomenda"
    "|zamowieni[ae]|tilaus|siparis|objednavky|заказа?|注文|受注|订单|주문)"
)
INVOICE = (
    "(invoice|inv|rechnungs?|beleg|document[oe]?|doc|facture|factura|fattura|fatura|factuur"
    "|faktur[ay]|lasku|счета?|請求書?)"
)
_SALE = (
    "(transaction|transaktions?|transacao|transaccion|txn|trans?|purchase|receipt|basket|sales?"
    "|ticket|bill|bon|booking|kauf|verkaufs?|vente|achat|venta|venda|vendita|compra|取引|購入|交易)"
)
_DEAL = f"({_ORDER}|{INVOICE}|{_SALE})"
_DAY = (
    "(date|datum|dt|day|at|on|time|time ?stamp|ts|epoch|date ?time|fecha|data|dato|tarihi?|pvm|дата"
    "|日付?|日時|日期|时间|일자?)"
)
_SUM = (
    "(amount|amt|revenue|sales|spend|spent|value|turnover|betrag|umsatz|wert|summe|montant|importe"
    "|monto|valor|importo|bedrag|omzet|kwota|wartosc|belopp|belob|belop|summa|tutari?|castka|сумма"
    "|金額|金额|금액)"
)
TOTAL = "(total[et]?|totaal|gesamt|razem|suma|toplam|celkem|итого|合計|总)"
_MONEY = f"({_SUM}|{TOTAL})"
_ITEM = (
    "(product|prod|item|line ?item|stock|inventory item|article|artikel|produkt|produit|producto"
    "|articulo|prodotto|articolo|produto|towar|urun|товар|商品)"
)
_PRICE = "(price|preis|prix|precio|prezzo|preco|prijs|cena|pris|hinta|fiyati?|цена|価格|价格)"
_UNIT = "(unit|einzel|stuck|unitaire|unitario|unitaria|stuks?|eenheids|jednostkowa|birim|a|styck)"
_TAXED = "( (net|netto|brutto|gross|ht|ttc|(incl?|excl?|ex|inkl|exkl|con|sin) \\w+))?"
_LINE = "(line ?(item)?|item|row|positions?|zeilen|ligne|linea|riga|regel)"
NET = "(net|netto|neto|liquido|final)"
GROSS = "(gross|sub ?total|subtotale|zwischensumme|sous total|before discounts?)"

EMAIL = r"(.* )?(e ?mail|mail|courriel|correo|e ?post|メール|邮箱) ?(\w+)?( billing)?"
HOLDER_ID = f"(.* )?{_pair(_HOLDER, _NUMBER)}"
PERSON = (
    f"(.* )?{_BUYER} unique {_NUMBER}",
    f"(bill(ing| to)?|sold to|sell to) {_pair(_BUYER, _NUMBER)}",
    f"(.* )?{_pair(_BUYER, f'((user|account) )?{_NUMBER}')}",
    HOLDER_ID,
    _BUYER,
    _HOLDER,
    f"({_BUYER}|from|bill(ing)?) ?{EMAIL}",
    EMAIL,
)
PERSON_NAME = (
    _pair(f"({_BUYER}|{_HOLDER})", "((full |user ?)?name|nom|nombre|nome|naam|namn|navn|nazwa|名)"),
    f"({_BUYER} |billing )?(phone|mobile|telefon|telephone|telefono)( {_NUMBER})?",
    "(billing|full) name|name|company|firma",
)
NOT_THE_BUYER = r"\b(to email|seller|vendor|staff|cashier|employee|rep|agent|referr\w*|by|group)\b"
ORDER = (
    f"(sales |amazon )?{_pair(_ORDER, _NUMBER)}|{_ORDER}",
    f"{_pair(INVOICE, _NUMBER)}|{INVOICE}",
    f"{_pair(_SALE, _NUMBER)}|transaction|receipt|basket|ticket",
    f"(?!.*(line|item|customer|purchase)).* {_pair(_DEAL, _NUMBER)}|order name",
)
MAYBE_ORDER = f"name|{_NUMBER}|increment id"
DATE = (
    f"(.* )?({_DEAL}|ordered|purchased|sold|placed)( .*)? ?{_DAY}|{_DAY} ?{_DEAL}",
    f"(?!(at|on)$){_DAY}|(date )?created( {_DAY})?|creation date|erstellt( am)?|cree le",
    f"(event|paid|payment|posting|processed|issue|buchungs) ?{_DAY}|{_DAY} paid",
)
NOT_THE_DAY = (
    r"birth|dob|sign|regist|join|since|first|last|ship|deliver|\bdue|expir|updat|modif|cancel"
    "|refund|return|approv|geburt|liefer|versand|fallig|storn|livraison|echeance|entrega|envio"
)
AMOUNT = (
    f"({_LINE} ?{NET}? ?{_MONEY}|{_MONEY} ?{_LINE})( .*)?|ext(ended)? (price|amount)",
    f"{NET} ?{_MONEY}( .*)?",
    f"(grand|{_ORDER}) ?{TOTAL}( {_SUM})?"
    f"|(?!total spen){_pair(TOTAL, f'({_SUM}|{_PRICE}|{_DEAL})')}{_TAXED}",
    f"({_DEAL} ?)?{_MONEY}( amount| value)?|{_MONEY} {_DEAL}",
    f"{_MONEY}{_TAXED}|{_pair(_MONEY, '(brutto|netto)')}",
    f"({GROSS}|brutto)( ?{_MONEY})?|{_ORDER} {GROSS}( {_SUM})?",
    f".* {_MONEY}|{TOTAL} (paid|cost|charged|collected)|{_SUM} (paid|charged)|netto",
)
SHIPPING = r"ship|fulfil|deliver|freight|courier|versand|liefer|livraison|envio|entrega|spedizion"
NOT_THE_AMOUNT = (
    f"{SHIPPING}|(?<!incl )(?<!excl )(?<!inc )(?<!ex )\\b(tax|taxes|vat|mwst|tva|iva|btw)\\b"
    r"|\b(fees?|tip|due|balance|outstanding|lifetime|profit|margin|cogs|weight|points|items"
    r"|quantity|qty|orders|insurance|commission|unit)\b|(?<!total )cost"
)
_COUNT = (
    "(quantity|qty|qnty|units|pcs|pieces|menge|anzahl|stuck(zahl)?|stk|quantite|qte|cantidad|cant"
    "|unidades|uds|unid|quantita|qta|quantidade|qtde?|aantal|ilosc|antal|antall|maara|adet|miktar|mnozstvi"
    "|количество|кол во|数量|個数|수량)"
)
QUANTITY = (f"(({_LINE}|{_ITEM}|order(ed)?|bestell) ?)?{_COUNT} ?(ordered|sold|purchased)?",)
COUNTED = rf"\b{_COUNT}\b"
PRICE = (
    f"({_LINE} )?{_pair(_UNIT, f'({_PRICE}|amount|valor)')}( .*)?|単価|单价|단가|pu( ht| ttc)?"
    f"|{_PRICE} ?(each|(per|pro|par|por) \\w+)",
    f"(({_LINE}|{_ITEM}|sales?|selling|verkaufs|net) ?)?{_PRICE}{_TAXED}|{_PRICE} {_DEAL}",
    f"item cost|rate|.* {_PRICE}",
)
NOT_THE_PRICE = rf"{SHIPPING}|{TOTAL}|\b(tax|cost price|compare|exchange|purchase)\b"
DISCOUNT = (
    r"discount|\bdisc\b|rabatt?|nachlass|remise|reduction|descuento|\bdto\b|sconto|desconto|korting"
    "|alennus|indirim|sleva|скидка|割引|値引|折扣|(coupon|voucher|promo(tion)?) (amount|value)"
)
OFFER = (
    r"\b(coupons?|vouchers?|promo|promotions?|markdown|rebate|allowance|gutschein|cupon|cupom)\b"
)
RATE = "percent|pct|perc|rate|prozent|satz|taux|pourcent|porcent|procent|率"
SUM = _MONEY
PRODUCT = (
    f"{_pair(_ITEM, _NUMBER)}|(.* )?sku|artikelnr|asin|ean|upc",
    f"{_ITEM} ?(name|title|bezeichnung|名)?",
    "description|bezeichnung|designation|descripcion|descrizione|descricao|omschrijving",
)
GROUPING = (
    r"categor|kategori|department|\bdept|aisle|warengruppe|famil|rayon|product (type|line|group)"
    "|brand|marke|genre|カテゴリ|类别"
)
CURRENCY = (
    r"currency|\bcurr?\b|\bccy\b|wahrung|waehrung|devise|monnaie|moneda|divisa|moeda|valuu?t+a"
    "|waluta|para birimi|валюта|通貨|币种"
)
CONVERTED = rf"\b({CURRENCIES}|converted|base|home|settle\w*|reporting)\b"
NO_QUANTITY = (
    r"\b(id|no|nr|number|code|line|pos|position|row|year|month|day|week|weekday|hour|quarter|qtr"
    r"|age|rating|score|stars|size|store|shop|branch|region|channel|zip|tax|vat|installments?"
    r"|sequential|days|status|type|category)\b"
)
SNAPSHOT = r"snapshot|\bas (of|at)\b|\b(month|period|stichtag)\b"

NOBODY = (
    r"((cash|counter|pos|default|generic|retail|general|one time|unknown|anonymous|guest|no|deleted"
    r"|unregistered|walk ?in) ?(customer|client|user|sales?|checkout|account)s?)"
    r"|guest|walk ?in\D*|anonym\w*|anonim\w*|anon|unknown|none|null|n a|na|cash|undefined|not set"
    r"|not (provided|available|specified)|unassigned|public user|redacted"
    r"|gast|gastkunde|gastbestellung|lauf ?kund\w*|bar ?(verkauf|kunde|zahler)|diverse( kunden)?"
    r"|unbekannt|invite|inconnu|(client )?(passage|comptoir|divers|anonyme|inconnu)|invitado"
    r"|desconocido|consumidor( final)?|publico( en)? general|mostrador|contado|ospite|convidado"
    r"|visitante|clientes? (generico|general|varios|contado|mostrador|ocasional|occasionale|final"
    r"|anonimo|balcao|al banco|avulso)|onbekend|passant|contant|kontant\w*|gosc|klient detaliczny"
    r"|misafir|гость|розничный покупатель|ゲスト|非会員|散客|游客|비회원"
    "|"  # Nothing but punctuation.
)
NO_ADDRESS = (
    r"(no ?(e ?)?mail|no ?reply|none|guest|gast|anonymous|unknown|walk ?in|n ?a|pos|sin ?correo)"
)

STATUS = (
    r"status|statut|estatus|situacao|durum|\bstav\b|\bstare\b|allapot|trang thai|κατασταση|статус"
    "|ステータス|状態|状况|状态|狀態|상태"
)
_TYPE = "(type|typ|kind|art|tipo|soort|rodzaj|тип|区分|种类|类型)"
DOCUMENT = _pair(f"({INVOICE}|piece|voucher|comprobante|dokumentu?)", _TYPE)
TYPE = f"{_TYPE}|{_pair(f'({_DEAL}|{_LINE}|event|record|entry|move|vorgangs|buchungs)', _TYPE)}"
SIDE = "dr cr|cr dr|d c|s h|debit credit|credit debit|soll haben( kennzeichen)?|direction|sign|sens"
STATE = r"\b(state|estado|stato|etat|stan|tila|zustand)\b"
WHY_CANCELLED = (
    "(order )?"
    + _pair(
        r"(cancel\w*|void|storn\w*|annul\w*|anula\w*)", "(reason|grund|motif|motivo|raison|reden)"
    )
    + "( code)?"
)
NOT_OF_THE_SALE = (
    rf"\b({_BUYER}|{_HOLDER}|product|marital|employment|membership|subscription|tax|vat|address"
    r"|e ?mail|stock|risk|cvc|avs|sync|print|review|reason|notes?|comments?|method|policy|eligible"
    r"|marketing|trip|ticket|dispute|tags?|name|title|description"
    r"|visit\w*|free)\b|categor|familienstand|grund|motif|motivo|able\b"
)

# What a label says of a line.
CREDIT_NOTE = (
    r"credit ?(note|memo)|gutschrift|rechnungskorrektur|\bavoir|nota credito|nota kredyt|abono"
    "|rectificativa|credit ?(nota|factuur)|kredit ?(nota|faktura)|korekta|korygujaca|dobropis"
    "|hyvitys"
)
REVERSAL = (
    r"\b(refunds?|returns?|reversal|cancell?ation|storno\w*|retouren?|retour|ruckgabe|\w*erstattung"
    r"|remboursement|annulation|devolucion|reembolso|anulacion|reso|rimborso|devolucao|estorno"
    r"|terugbetaling|zwrot|retur|iade|возврат)\b|返品|返金|退货|退款|환불|반품"
)
UNDONE = (
    r"refunded|returned|reversed|charged? ?back|restocked|cancel(?!l?ing)|erstattet"
    "|retourniert|storniert"
    "|zuruck|abgebrochen|widerrufen|rembourse|retourne|annul|anulad|reembolsad|devuelt|rimborsat"
    "|restituit|devolvid|estornad|terugbetaald|geretourneerd|anulowan|zwrocon|aterbetal|makuler"
    "|avbrut|refunder|peruutettu|iptal|zrusen|отмен|возвращ|キャンセル|取消|취소"
)
BACK = f"{CREDIT_NOTE}|{REVERSAL}|{UNDONE}"
REFUND = f"{BACK}|credited|^credit amount$"
ADJUSTMENT = f"(?<!before )(?<!after )({DISCOUNT})|{BACK}"
NO_ADJUSTMENT = (
    rf"{SHIPPING}|\b(code|tax|id|date|at|reason|days|type|status|flag|is)\b"
    r"|\b(before|after|less|net|incl|excl) "
)
VOID = (
    r"\b(void(ed)?|fail\w*|declined|denied|rejected|expired|abandoned|draft|deleted|trash|test"
    r"|fraud\w*|error|blocked|incomplete|unsuccessful|unavailable|quote|quotation|estimate"
    r"|pro ?forma|view|cart|payout|withdrawal|transfer|fee|fehlgeschlagen|abgelehnt|entwurf"
    r"|geloscht|angebot|lieferschein|echou\w*|echec|refuse\w*|brouillon|devis|fallid\w|rechazad\w"
    r"|borrador|presupuesto|fallit\w|rifiutat\w|bozza|preventivo|falh\w*|recusad\w|mislukt"
    r"|geweigerd|offerte|nieudan\w|odrzucon\w|misslyck\w*)\b(?<!bank transfer)|失敗|失败"
)
UNPAID = (
    r"\b(pending|unpaid|on ?hold|holded|(await\w*|requires) payment\w*|ausstehend|unbezahlt"
    r"|wartend|en attente|impaye\w*|pendiente|en espera|in attesa|in sospeso|pendente|aguardando"
    r"|in afwachting|oczekuj\w*)\b|未払|未入金|待付款"
)
PAID = (
    r"\b(paid|captured|settled|bezahlt|payee?|reglee?|pagad\w|pagat\w|pag[oa]|betaald|oplacon\w"
    r"|zaplacon\w|betal\w*|odendi|оплачен\w*)\b|支払|入金済|已付款"
)
DONE = (
    rf"{PAID}|\b(complete?d?|succe\w*|ok|done|closed|fulfill?ed|unfulfill?ed|(un)?shipped|shipping"
    r"|delivered|dispatched|sent|in transit|out for delivery|picked up|packed|ready\w*|received"
    r"|processing|processed|back ?order(ed)?"
    r"|in pro\w+|confirmed|approved|accepted|authori[sz]ed|placed"
    r"|invoiced|posted|issued|overdue|finished|sold|await\w+ (ship|fulfil|pick)\w*"
    r"|abgeschlossen|versendet|versandt|verschickt|\w*liefert|zugestellt|erledigt|offen|gebucht"
    r"|bearbeitung|bestatigt|erfolgreich|\w*fallig|termine\w*|livre\w*|expedie\w*|valide\w*"
    r"|confirm\w+|en cours|complet[aeo]\w*|entreg\w+|enviad\w|procesando|finalizad\w|apro[bv]ad\w"
    r"|consegnat\w|spedit\w|evas\w|lavorazione|concluid\w|faturad\w|voltooid|afgerond|verzonden"
    r"|geleverd|zrealizowan\w|wyslan\w|dostarczon\w|zakonczon\w|levere\w+|slutford|skickad"
    r"|tamamlandi|teslim edildi|выполнен\w*|доставлен\w*|завершен\w*)\b"
    "|完了|発送|已完成|已发货|완료|^(open|new|active|valid)$"
)
PAYMENT = r"\b(payment|charge|zahlung|paiement|pagamento|betaling)\b"
SOLD = rf"\b({_DEAL}|line item|item|product|verkoop|sprzedaz|paragon|продажа)\b|売上|販売|销售"
CHANNEL = (
    r"\b(online|offline|web|app|store|shop|pos|phone|retail|wholesale|b2b|b2c|cash|card|cod|regular"
    r"|standard|normal|express|subscription|recurring|renewal|one (time|off)|delivery|pickup"
    r"|gift|service|shipping|bank transfer)\b"
)
PARTLY = r"\bpart|teil|parcial|parzial|gedeeltelijk|czesciow|delvis|частичн|一部|部分"
NOT = r"\b(not|no|non|never|nicht|kein\w*|sin|nao|sem|niet|geen|pas|nie|ej|ikke|не)\b"
ASKED = r"request|pending|await|denied|reject|declin|fail|beantragt|demande|solicit|richiest"
CREDIT_PREFIXES = ("cn", "cm", "cr", "gs", "av", "nc")
SALE_PREFIXES = ("", "in", "si", "so", "re", "rg", "fa", "fv", "ft", "f", "r", "s", "i")
TRUE = ("true", "t", "yes", "y", "1", "x", "ja", "j", "wahr", "oui", "vrai", "si", "sim", "tak")
FALSE = (
    "false",
    "f",
    "no",
    "n",
    "0",
    "nein",
    "falsch",
    "non",
    "faux",
    "falso",
    "não",
    "nee",
    "nie",
)
