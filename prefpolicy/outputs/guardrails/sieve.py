"""A Sieve filter (RFC 5228) that files mail away. It never discards."""

import re

from prefpolicy.outputs.guardrails.limits import Inexact, require_only
from prefpolicy.policy.guardrail_text import text_from_match
from prefpolicy.policy.match import Match
from prefpolicy.policy.rule import Rule
from prefpolicy.text.safe import one_line

FOLDER = "Ignored"


def guardrail(rule: Rule) -> str:
    if rule.action != "ignore":
        raise Inexact("Sieve can only file mail away, and the rule's action is not `ignore`")
    if rule.enforced == "ask":
        raise Inexact("Sieve cannot ask")
    test = _test(rule.match)
    comment = one_line(f"{rule.id}: {text_from_match(rule)}")
    return f"# {comment}\nif {test} {{\n    fileinto {_string(FOLDER)};\n    stop;\n}}\n"


def document(filters: list[str]) -> str:
    return "\n".join(['require ["fileinto"];\n', *filters])


def _test(match: Match) -> str:
    require_only(match, ("sender", "senders", "domain", "subject", "source", "unless"), "Sieve")
    if match.source.lower() not in ("", "email", "mail"):
        raise Inexact(f"Sieve sees all mail and nothing else, but the source is `{match.source}`")
    tests = []
    if match.sender:
        # A person's other senders, such as a chat id, send no mail.
        addresses = [each for each in match.senders if "@" in each] or match.senders
        tests.append(_combined("anyof", list(map(_from_address, addresses))))
    if match.domain:
        tests.append(_from_domain(match.domain))
    if match.subject:
        tests.append(f'header :matches "subject" {_string(_literal_but_stars(match.subject))}')
    if not tests:
        raise Inexact("the rule names no sender, domain or subject, so it is about all mail")
    for text in (each.subject + each.sender + each.domain for each in match.unless):
        if any(not letter.isascii() and letter.lower() != letter.upper() for letter in text):
            raise Inexact("Sieve ignores case only in ASCII, so it could miss the exception")
    return _combined("allof", tests + [f"not {_test(each)}" for each in match.unless])


def _combined(how: str, tests: list[str]) -> str:
    return tests[0] if len(tests) == 1 else f"{how} ({', '.join(tests)})"


def _from_address(sender: str) -> str:
    if not re.fullmatch(r"[^\s@<>]+@[^\s@<>]+", sender):
        raise Inexact(f"the sender `{sender}` is not a mail address")
    return f'address :is "from" {_string(sender)}'


def _from_domain(domain: str) -> str:
    if not re.fullmatch(r"[\w-]+(?:\.[\w-]+)*", domain):
        raise Inexact(f"`{domain}` is not a domain name")
    exact = f'address :domain :is "from" {_string(domain)}'
    return f'anyof ({exact}, address :domain :matches "from" {_string("*." + domain)})'


def _literal_but_stars(pattern: str) -> str:
    return pattern.replace("\\", "\\\\").replace("?", "\\?")


def _string(text: str) -> str:
    if re.search(r"[\x00-\x1f\x7f]", text):
        raise Inexact("the rule's `match` holds a control character")
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
