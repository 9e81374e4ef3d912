"""Find secrets by their shape: vendors' keys, private keys and signed tokens."""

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
