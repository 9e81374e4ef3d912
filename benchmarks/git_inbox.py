"""A git log as an inbox: real senders and subjects, for a simulated person to correct."""

import random
import re
import subprocess
from pathlib import Path

from benchmarks.simulated_user import Mail
from prefpolicy.learn.domains import host_of, organisations

_TAG = re.compile(r"\[[^\[\]]+\]")
#: A label such as "docs:", or else the first two words.
_OPENING = re.compile(r"[a-z()]+:(?= )|[a-z]{3,} [a-z]{3,}(?= |$)")


def read_log(repository: Path) -> list[Mail]:
    """Each commit's author and subject, oldest first."""
    command = ["git", "-C", str(repository), "log", "--reverse", "--format=%ae%x09%s"]
    log = subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")
    return [_mail(*line.split("\t", 1)) for line in log.split("\n") if line]


def _mail(sender: str, subject: str) -> Mail:
    domains = organisations(host_of(sender.lower()))
    tag, opening = _TAG.search(subject), _OPENING.match(subject.lower())
    return Mail(
        sender.lower(),
        subject,
        company=domains[-1] if domains else "",
        tag=tag[0] if tag else "",
        template=opening[0] if opening else "",
    )


def split(log: list[Mail], rng: random.Random) -> tuple[list[Mail], list[Mail]]:
    """Two thirds to learn from, in their order, and a random third to score on."""
    held_out = set(rng.sample(range(len(log)), len(log) // 3))
    mail = [each for place, each in enumerate(log) if place not in held_out]
    return mail, [log[place] for place in sorted(held_out)]
