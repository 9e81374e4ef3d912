"""Find secrets by their shape: vendors' keys, private keys, signed tokens, cards and IBANs.

The two checksums are written out here: importing python-stdnum takes a third of a hook's time.
"""

import re
from collections.abc import Iterator
from functools import cache

_LONG_WORD = re.compile(r"(?<!\S)\S{18,}")
#: A key starts a word, also straight after an escape such as `\n` or `%3D`.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[23][0-9A-F])|(?<=/bot))"

#: Formats that nothing but a key has.
_EXACT = {
    "AWS access key": r"A(?:3T[0-9A-Z]|BIA|CCA|KIA|SIA)[0-9A-Z]{16}",
    "Azure storage key": r"AccountKey=[A-Za-z0-9+/=]{88}",
    "Discord token": r"[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27}",
    "GitHub token": r"gh[pousr]_\w{36}",
    "GitLab token": r"(?:gl(?:pat|[dfr]t|soat|cbt|imt|ptt|agent|oas)-|GR1348941)[\w-]{20}",
    "Mailchimp key": r"[0-9a-z]{32}-us\d",
    "PyPI token": r"pypi-AgE[\w-]{80}",
    "SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "Slack token": r"xox[abposr]-\d+-[a-z0-9]|https://hooks\.slack\.com/services/T\w+/B\w+/\w",
    "Square secret": r"sq0csp-[\w\\-]{43}",
    "Telegram token": r"\d{8,10}:AA[\w-]{33}",
}
#: Prefixes that a name may have too, as in `sk-learn-compatible`. The rest must look random.
_PREFIXED = {
    "GitHub token": r"github_pat_\w{22}|gh[pousr]_\w{16}",
    "Google key": r"AIza[\w-]{30}|GOCSPX-[\w-]{20}|ya29\.[\w.-]{20,}+",
    "Hugging Face token": r"hf_[A-Za-z0-9]{30}",
    "JSON web token": r"eyJ[\w-]{8,}+(?:\.[\w-]++){0,4}",
    "npm token": r"npm_[A-Za-z0-9]{30}",
    "Slack token": r"(?:xapp|xox[a-z])-[\w-]{16}",
    "Stripe key": r"[rs]k_(?:live|test)_\w{10}|whsec_\w{20}",
    "Twilio key": r"SK[0-9a-f]{32}",
    "API key": r"sk-[\w-]{20}|(?:gsk_|xai-|pplx-|r8_|nvapi-|tvly-|pcsk_|lsv2_|sk_)[\w-]{28}",
    "access token": r"(?:do[opr]_v1_|shp(?:at|ca|pa|ss)_|dckr_pat_|lin_api_|ntn_|sbp_|sb_secret_"
    r"|glsa_|sntry[su]_|hv[sb]\.|ATATT|AKCp|PMAK-|dp\.pt\.|tskey-|AGE-SECRET-KEY-)[\w=-]{24,}+",
    "webhook URL": r"discord(?:app)?\.com/api/webhooks/\d{1,24}/[\w-]{20}",
}

# Without its last line, a key runs to the end of the text.
_PRIVATE_KEY = (
    r"(?s)-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
    r"(?=.{0,200}?[A-Za-z0-9+/]{20})"
    r".*?(?:-{4,5} ?END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}|\Z)"
)

#: Part of a path, an id or a fraction is no number by itself.
_NUMBER_START, _NUMBER_END = r"(?<![\w/#-])(?<!\d\.)", r"(?![\w/]|[.-]\w)"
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
NUMBER_SIGN = re.compile(r"[0-9]\d(?:\d\d\W?\d\d\d\d| \w{4} \w{4} \w)", re.ASCII)


@cache
def _pattern(*shapes: str) -> re.Pattern[str]:
    """Any of the shapes, to the end of the word, as vendors lengthen their keys over the years."""
    return re.compile(rf"{_START}(?:{'|'.join(shapes)})[\w-]*+", re.ASCII)


def _is_random(kind: str, word: str) -> bool:
    if kind == "JSON web token":
        return "." in word
    tail = re.split("[-_.]", word, maxsplit=1)[-1]
    if re.search("(?i)x{8}|your[-_]", tail):
        return False
    longest = max(map(len, re.split("[-_.]", tail)))
    return longest >= 16 or (not tail.islower() and re.search(r"\d", tail) is not None)


def shaped_secrets(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each secret in `text` that its shape gives away."""
    if "PRIVATE KEY" in text:
        for found in re.finditer(_PRIVATE_KEY, text):
            yield *found.span(), "private key"
    any_shape = _pattern(*_EXACT.values(), *_PREFIXED.values())
    if not any(any_shape.search(text, *word.span()) for word in _LONG_WORD.finditer(text)):
        return
    for kind, shape in _EXACT.items():
        for found in _pattern(shape).finditer(text):
            yield *found.span(), kind
    for kind, shape in _PREFIXED.items():
        for found in _pattern(shape).finditer(text):
            if _is_random(kind, found[0]):
                yield *found.span(), kind


def _passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(each // 10 + each % 10 for each in weighted) % 10 == 0


def _passes_mod_97(iban: str) -> bool:
    return int("".join(str(int(char, 36)) for char in iban[4:] + iban[:4])) % 97 == 1


def _cards(text: str) -> Iterator[tuple[int, int, str]]:
    for pattern in _CARDS:
        # A lookahead, so that a year or an amount just before the number does not hide it.
        for found in re.finditer(f"{_NUMBER_START}(?={pattern}(){_NUMBER_END})", text, re.ASCII):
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
