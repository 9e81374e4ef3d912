"""Turn the conversations that a reader found into events. Start at `events_of`."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from prefpolicy.readers.json_fields import Record, fingerprint, label
from prefpolicy.readers.projects import from_top
from prefpolicy.store.clock import UNDATED
from prefpolicy.store.event import UNKNOWN_RUN, Event
from prefpolicy.text.safe import plural
from prefpolicy.words.length import reading_length

if TYPE_CHECKING:
    from prefpolicy.readers.source import Source

ELSEWHERE = (
    "Left out conversations from other or unknown folders, or from before this repository began. "
    "--everywhere takes them too."
)
SUB_AGENT = "left out, because a sub-agent was prompted by a program."
UNATTENDED = "left out a session that a program started, in which nothing shows a person."

#: Nobody reads an answer and types a reply in fewer seconds.
_PAUSE = 5
#: A longer message, in characters or in lines, may be a program's report.
_LONG, _LINES = 600, 4
#: Prompts that open with the same words, numbers aside, may come from one template.
_OPENING_WORDS = 3
#: `/clear` is meant for the program, and `!ls` for the shell.
COMMAND = re.compile(r"/[\w:-]+(?:\s|$)|! ?[\w./]")
_PATHS = ("file_path", "notebook_path", "filePath", "target_file", "relativeWorkspacePath", "path")
#: Inputs that hold a file's contents or the model's own prose.
_CONTENTS = re.compile(
    r"(?i)(?:old|new)_?(?:str|string|source|text)|.*contents?|edits|plan|prompt|description"
    r"|explanation|instructions?|code_edit|diff|patch(?:Text)?|file_text|task_progress"
)
_EDITS = re.compile("(?i)edit|write|replace|create|insert|diff")


class AgentTurn(NamedTuple):
    text: str
    time: float = UNDATED


#: What the person did, what the agent said, or None for a record of an unknown kind.
Turn: TypeAlias = Event | AgentTurn | None


class Conversation(NamedTuple):
    #: The agent's own id, by which a hook or another tool's copy knows the conversation too.
    session: str
    #: The working folder, or empty.
    folder: str
    turns: Iterable[Turn]
    #: The repository's URL, if the log has it.
    remote: str = ""
    #: The conversation's id, if that is not `session`.
    name: str = ""
    #: A program sent the prompts, so they count only if they show that a person typed them.
    is_driven: bool = False


class ConversationPlace(NamedTuple):
    """Where a conversation was held."""

    project: str
    elsewhere: bool


def place_of(
    source: "Source",
    agent: str,
    folder: str,
    remote: str = "",
    *,
    is_shared: bool = False,
    ended: float = 0,
) -> ConversationPlace | None:
    """None for a conversation in another repository, unless `--everywhere` was given.

    `remote` is the repository's URL, if the log has it. Where the file `is_shared` by all
    conversations, `ended` is the time of this one's last message.
    """
    projects = source.options.projects
    if not projects.own or not agent:  # A plain list of messages has no place.
        is_here = True
    elif projects.is_own(folder, remote):
        is_here = bool(remote) or not projects.is_before_own(ended or source.last_written)
    else:
        # A copy that someone picked out counts, unless it is known to be another repository's.
        is_picked = not (is_shared or source.is_agents_own)
        is_here = is_picked and not projects.is_repository(folder, remote)
    if source.options.only_own and not is_here:
        source.notify(ELSEWHERE)
        return None
    return ConversationPlace(projects.name(folder, remote), not is_here)


def prompt(text: str, line: int | str, time: float = UNDATED) -> Event:
    return Event("message", text=text.strip(), origin=str(line), time=time)


def decision(
    tool: str, given: Record, line: int | str, time: float, *, refused: bool, reason: str = ""
) -> Event:
    """A call that the person refused, or allowed by hand.

    Every agent has its own names for its shell and its editor. They get Claude Code's here, so
    that one rule covers them all.
    """
    path = label(given, *_PATHS)
    if tool in ("apply_patch", "patch") or (path and _EDITS.search(tool)):
        tool, given = "Edit", {"file_path": path}
    elif command := label(given, "command"):
        tool, given = "Bash", {"command": command}
    elif path and re.search("read|view", tool):
        tool, given = "Read", {"file_path": path}
    event = Event("rejected" if refused else "kept", time=time, origin=str(line), tool=tool)
    return event._replace(before=without_contents(given), text=reason.strip())


def without_contents(given: Record) -> Record:
    return {name: value for name, value in given.items() if not _CONTENTS.fullmatch(name)}


def _with_subject(call: Event, folder: str) -> Event:
    """The subject is the command, or the path from `folder`, so that all clones give the same."""
    given = call.before if isinstance(call.before, dict) else {}
    subject = label(given, "command", "file_path", "notebook_path", "url", "path")
    if "command" in given or not folder:
        return call._replace(subject=subject)
    subject = subject.replace("\\", "/")
    inside = subject.removeprefix(folder.replace("\\", "/").rstrip("/") + "/")
    is_file = inside != subject and label(given, "file_path", "notebook_path")
    return call._replace(subject=inside, path=from_top(inside, folder) if is_file else "")


def events_of(
    source: "Source", agent: str, conversations: Iterable[Conversation], *, is_shared: bool = False
) -> Iterator[Event]:
    """The person's turns, each with its ids, its project and what the agent said before it.

    `is_shared` says that the agent writes all its conversations to this one file.
    """
    last_said, typed = dict[str, str](), set[tuple[str, str]]()
    for conversation, place, turns in _wanted(source, agent, conversations, is_shared):
        item = conversation.name or conversation.session or _opening(turns)
        for turn in _with_delays(turns):
            if isinstance(turn, AgentTurn) and turn.text:
                last_said[item] = turn.text
            if not isinstance(turn, Event):
                continue
            if not turn.tool:
                if not turn.text or COMMAND.match(turn.text) or (item, turn.text) in typed:
                    continue
                typed.add((item, turn.text))
            yield with_ids(turn, item, conversation.folder)._replace(
                project=place.project,
                elsewhere=place.elsewhere,
                agent=agent,
                run=turn.run or conversation.session,
                person="user",
                origin=f"{source.short_name}:{turn.origin}",
                context=turn.context or last_said.get(item, ""),
            )


def _with_delays(turns: Iterable[Turn]) -> Iterator[Turn]:
    """A prompt answers the text that came just before it. After a tool call, it interrupts."""
    unread, sent = dict[str, None](), UNDATED  # A log may hold one text twice.
    for turn in filter(None, turns):
        if isinstance(turn, AgentTurn) and turn.text:
            unread[turn.text], sent = None, turn.time
            yield turn
            continue
        if isinstance(turn, Event) and not turn.tool and unread and 0 < sent < turn.time:
            turn.answered_words, turn.delay = sum(map(reading_length, unread)), turn.time - sent
        unread.clear()
        yield turn


def _wanted(
    source: "Source", agent: str, conversations: Iterable[Conversation], is_shared: bool
) -> Iterator[tuple[Conversation, ConversationPlace, list[Turn]]]:
    """The conversations that a person held here. Another repository's turns are not parsed."""
    unknown = 0
    for each in conversations:
        place = place_of(source, agent, each.folder, each.remote, is_shared=is_shared)
        turns = list(each.turns) if place else []
        if is_shared and place:
            ended = max((turn.time for turn in turns if isinstance(turn, Event)), default=0)
            place = place_of(source, agent, each.folder, each.remote, is_shared=True, ended=ended)
        if not place:
            continue
        unknown += turns.count(None)
        if each.is_driven and not shows_a_person(turns):
            source.explain(UNATTENDED)
        else:
            yield each, place, turns
    _explain_unknown(source, unknown)


def shows_a_person(turns: Iterable[Turn]) -> bool:
    """Whether someone, after a pause, answered the agent briefly and in words of their own.

    Scripts drive agents through their SDKs, and so do the editors and apps in which people chat.
    """
    # By its text and the time of the answer before it, since a log may hold one prompt twice.
    prompts, answered = dict[tuple[str, float], float](), UNDATED
    for turn in turns:
        if isinstance(turn, AgentTurn):
            answered = turn.time
        elif turn and turn.type == "message" and turn.text:
            prompts[turn.text, answered] = turn.time
    openings = Counter(_first_words(text) for text, _ in prompts)
    return any(
        len(text) <= _LONG
        and len(text.splitlines()) <= _LINES
        and 0 < answered <= time - _PAUSE
        and openings[_first_words(text)] == 1
        for (text, answered), time in list(prompts.items())[1:]
    )


def _first_words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d_]+", text[:_LONG].casefold())[:_OPENING_WORDS])


def counting_unknown(source: "Source", known: Collection[str]) -> Iterator[tuple[int, Record]]:
    """The log's records. Those whose `type` starts with nothing `known` are counted."""
    unknown, prefixes = 0, tuple(known)
    for line, record in source.records(tolerant=True):
        unknown += not label(record, "type").startswith(prefixes)
        yield line, record
    _explain_unknown(source, unknown)


def _explain_unknown(source: "Source", count: int) -> None:
    """Agents add kinds of record in every release, so this is said only of a named file."""
    if count:
        source.explain(f"passed over {plural(count, 'record')} of an unknown kind.")


def unnamed_copy(folder: str, turns: list[Turn]) -> Conversation:
    """A copy of a conversation that lacks the original's session id."""
    return Conversation(UNKNOWN_RUN, folder, turns, name=_opening(turns))


def _opening(turns: list[Turn]) -> str:
    """An id for a conversation that has none: a hash of its first prompt and its time or answer."""
    first = next((each for each in turns if isinstance(each, Event)), Event("message"))
    answer = next((each.text for each in turns if isinstance(each, AgentTurn) and each.text), "")
    return fingerprint(first.text, first.time or answer)


def with_ids(event: Event, item: str, folder: str) -> Event:
    """Add ids that are the same in every log of the conversation `item`, and in the hook."""
    if not event.tool:
        name = event.id or fingerprint(item, event.text)
        return event._replace(id=name, item=item, unique_id=True)
    name = event.id or fingerprint(item, event.tool, event.before, event.text)
    call = _with_subject(event, folder)._replace(id=name, unique_id=True)
    if event.type == "kept":
        return call._replace(item=name)
    return call._replace(item=item, kind="refusal")
