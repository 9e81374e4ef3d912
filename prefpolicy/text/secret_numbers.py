"""Find card numbers and IBANs by their check digits.

The two checksums are written out here: importing python-stdnum takes a third of a hook's time.
"""

import re
from collections.abc import Iterator

#: Part of a path, an id or a fraction is no number by itself.
_START, _END = r"(?<![\w/#-])(?<!\d\.)", r"(?![\w/]|[.-]\w)"
_GAP = r"[ \u00a0\u202f.-]"
_CARDS = (
    rf"\d{{4}}({_GAP})\d{{4}}\1\d{{4}}\1\d{{4}}",
    rf"\d{{4}}({_GAP})\d{{4}}\1\d{{4}}\1\d{{4}}\1\d{{3}}",
    rf"\d{{4}}({_GAP})\d{{6}}\1\d{{4,5}}",
    r"\d{14,16}",
)
#: How the numbers of Visa, Mastercard, Mir, Amex, Diners, JCB, Discover and UnionPay start.
_ISSUED = r"(?:4\d|5[0-8]|2[2-7]|35|6[0-7])\d{14}(?:\d{3})?|3[47]\d{13}|3[0689]\d{12}"
#: Each country of the IBAN registry, and the length of its numbers.
_IBAN_LENGTHS = """
    AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DJ27 DK18
    DO28 EE20 EG29 ES24 FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 HU28 IE22 IL23
    IQ23 IS26 IT27 JO30 KW30 KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 MC27 MD24 ME22 MK19 MN20 MR27
    MT31 MU30 NI28 NL18 NO15 OM23 PK24 PL28 PS29 PT25 QA29 RO24 RS22 RU33 SA24 SC31 SD18 SE24 SI19
    SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20 YE30
"""
_LENGTH_IN = {each[:2]: int(each[2:]) for each in _IBAN_LENGTHS.split()}
#: A quick test that every card number and IBAN passes.
SIGN = re.compile(r"[0-9]\d(?:\d\d\W?\d\d\d\d| \w{4} \w{4} \w)", re.ASCII)


def _passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(each // 10 + each % 10 for each in weighted) % 10 == 0


def _passes_mod_97(iban: str) -> bool:
    return int("".join(str(int(char, 36)) for char in iban[4:] + iban[:4])) % 97 == 1


def _cards(text: str) -> Iterator[tuple[int, int, str]]:
    for pattern in _CARDS:
        # A lookahead, so that a year or an amount just before the number does not hide it.
        for found in re.finditer(f"{_START}(?={pattern}(){_END})", text, re.ASCII):
            start, end = found.start(), found.end(found.lastindex or 0)
            digits = "".join(filter(str.isdigit, text[start:end]))
            if re.fullmatch(_ISSUED, digits) and _passes_luhn(digits):
                yield start, end, "card number"


def _ibans(text: str) -> Iterator[tuple[int, int, str]]:
    for start in re.finditer(r"(?a)\b([A-Za-z]{2})\d\d", text):
        if length := _LENGTH_IN.get(start[1].upper()):
            rest = re.compile(rf"(?a)(?:{_GAP}?[^\W_]){{{length - 4}}}\b").match(text, start.end())
            written = text[start.start() : rest.end()] if rest else ""
            is_hash = re.fullmatch("[0-9a-f-]+", written) and "iban" not in text.lower()
            if rest and not is_hash and _passes_mod_97("".join(filter(str.isalnum, written))):
                yield start.start(), rest.end(), "IBAN"


def payment_numbers(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each in `text`."""
    yield from _cards(text)
    yield from _ibans(text)
