"""Record single corrections in a repository's evidence store."""

import time
import uuid

from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.readers import scrub
from prefpolicy.readers.chat import RemarkFinder
from prefpolicy.readers.json_fields import fingerprint
from prefpolicy.store.event import Event
from prefpolicy.store.sources import Reading, SourceRecord
from prefpolicy.store.store import Store

#: Characters in the text of `capture`.
MAX_TEXT = 10_000


def capture(
    workspace: Workspace,
    text: str,
    *,
    project: str | None = None,
    agent: str | None = None,
    run: str | None = None,
    relayed: bool = False,
) -> bool:
    """Record a correction in the person's words. Returns False if this run had it already.

    All that is said in one `run` counts once; without a run, each call counts. `relayed` marks
    an agent's report of what the person said, which never makes a rule by itself.
    """
    if len(text) > MAX_TEXT:
        raise InputError(f"The correction is longer than {MAX_TEXT:,} characters. Shorten it.")
    words = scrub.words(text)
    if not words:
        raise InputError(
            "There is no correction to record: the text is empty, or only repeats rendered rules. "
            "Give the person's own words."
        )
    event = Event(
        "correction",
        id=fingerprint(run, project, words) if run else uuid.uuid4().hex[:20],
        unique_id=True,
        time=int(time.time()),
        item=run or "",
        text=words,
        project=project or "",
        agent=agent or "",
        run=run or "",
        person="user",
        origin="capture",
        relayed=relayed,
    )
    found = list(RemarkFinder().sift([scrub.scrubbed(event)]))
    with Store.open(workspace.store_path) as store:
        return store.add([Reading(SourceRecord(event.origin), found)]) > 0
