"""Secrets that are known by their shape: vendors' keys, private keys and signed tokens."""

import importlib
import re
from collections.abc import Iterator
from functools import cache

#: A key starts a word, also straight after an escape such as `\n` or `%3D`.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[23][0-9A-F])|(?<=/bot))"

#: Kind, a cheap sign of it, and the detect-secrets plugin that holds its patterns. The sign spares
#: other text the import. The library's JWT, OpenAI and npm patterns take quadratic time on hostile
#: text, and its keyword and entropy detectors flag ordinary ids, so those are not used.
_LIBRARY = (
    ("AWS access key", r"A(?:3T.|BIA|CCA|KIA|SIA)[0-9A-Z]{16}", "aws.AWSKeyDetector"),
    ("Azure storage key", r"AccountKey=", "azure_storage_key.AzureStorageKeyDetector"),
    ("Discord token", r"\.[\w-]{6}\.[\w-]{27}", "discord.DiscordBotTokenDetector"),
    ("GitHub token", r"gh[pousr]_\w{36}", "github_token.GitHubTokenDetector"),
    ("GitLab token", r"gl[a-z]{1,4}t-[\w-]{20}|gloas-|GR13489", "gitlab_token.GitLabTokenDetector"),
    ("Mailchimp key", r"-us\d(?<=[0-9a-z]{32}-us\d)", "mailchimp.MailchimpDetector"),
    ("PyPI token", r"pypi-AgE", "pypi_token.PypiTokenDetector"),
    ("SendGrid key", r"SG\.[\w-]{22}\.", "sendgrid.SendGridDetector"),
    ("Slack token", r"xox[abposr]-\d|hooks\.slack\.com/services/T", "slack.SlackDetector"),
    ("Square secret", r"sq0csp-", "square_oauth.SquareOAuthDetector"),
    ("Telegram token", r":AA[\w-]{33}", "telegram_token.TelegramBotTokenDetector"),
)

#: What the library lacks. Each must also look random, which keeps `sk-learn-...` names out.
_OWN = {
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


def _whole_word(pattern: str) -> re.Pattern[str]:
    """Match to the end of the word, as vendors make their keys longer over the years."""
    return re.compile(rf"{_START}(?:{pattern})[\w-]*+", re.ASCII)


@cache
def _library_pattern(plugin: str) -> re.Pattern[str]:
    module, _, name = plugin.partition(".")
    detector = getattr(importlib.import_module(f"detect_secrets.plugins.{module}"), name)
    # AWS's second pattern is an assignment, and those are found by name.
    patterns = detector.denylist[:1] if module == "aws" else detector.denylist
    return _whole_word(
        "|".join(
            f"(?x:{each.pattern})" if each.flags & re.VERBOSE else each.pattern.strip("^$")
            for each in patterns
        )
    )


@cache
def _library_signs() -> list[tuple[str, re.Pattern[str], str]]:
    return [(kind, re.compile(sign, re.ASCII), plugin) for kind, sign, plugin in _LIBRARY]


@cache
def _own_pattern() -> re.Pattern[str]:
    return _whole_word("|".join(f"({pattern})" for pattern in _OWN.values()))


def _is_key(kind: str, word: str) -> bool:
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
    for kind, sign, plugin in _library_signs():
        if sign.search(text):
            for found in _library_pattern(plugin).finditer(text):
                yield *found.span(), kind
    for found in _own_pattern().finditer(text):
        kind = list(_OWN)[(found.lastindex or 1) - 1]
        if _is_key(kind, found[0]):
            yield *found.span(), kind
