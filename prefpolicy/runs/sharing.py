"""Which of this clone's lessons its teammates get, and sending or withdrawing them."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from prefpolicy.errors import PolicyError
from prefpolicy.git.commands import Move
from prefpolicy.git.workspace import Workspace
from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.remarks.group import Group, rule_id
from prefpolicy.learn.remarks.lessons import lesson_groups
from prefpolicy.llm.study.due import is_about
from prefpolicy.policy.dismissal import is_dismissed
from prefpolicy.proposals import lesson_branches
from prefpolicy.proposals.remote import Remote
from prefpolicy.proposals.state import State, read_state
from prefpolicy.runs.gather import gather_stored
from prefpolicy.runs.notes import KEPT_BACK_FILE, read_note, write_note
from prefpolicy.runs.personal import my_past_rules
from prefpolicy.store.item import SharedConversation, is_about_drafts
from prefpolicy.store.shared import LESSON_ID, SharedLesson, conversation_hash, theme_of, themes_of
from prefpolicy.store.study_log import StudyLog
from prefpolicy.text.paths import names_a_home
from prefpolicy.text.secrets import REDACTED, find_secrets


class Offer(NamedTuple):
    """One lesson as it would be shared."""

    lesson: SharedLesson
    #: Its text, or that of the proposal which it supports.
    sentence: str
    #: The remote does not have it from this clone in these words.
    is_new: bool


def stored_lessons(workspace: Workspace, state: State) -> list[Group]:
    """The lessons from conversations about this project, except the personal rules'."""
    with gather_stored(workspace) as found:
        lessons, project = StudyLog(found.store).lessons(), found.store.view.project
    mine = [e.lesson for e in lesson_groups(lessons, my_past_rules(workspace)) if e.past_rule]
    groups = lesson_groups(lessons, state.past_rules)
    groups = [each for each in groups if each.past_rule or each.lesson not in mine]
    return [each for each in groups if is_about(project, each) and not is_about_drafts(each.items)]


def offers(workspace: Workspace) -> list[Offer]:
    """What this clone would share now, going by what was last fetched."""
    state = read_state(workspace, publishing=True)
    kept_back = set(read_note(workspace.private / KEPT_BACK_FILE))
    sent = {(theme_of(e.id), text) for e in on_remote(workspace) for text in (e.text, "")}
    found = [
        Offer(lesson, sentence, (theme_of(lesson.id), lesson.text) not in sent)
        for group in sorted(stored_lessons(workspace, state), key=lambda each: -each.count)
        for lesson, sentence in _as_shared(group, state)
        if group.lesson and kept_back.isdisjoint([theme_of(lesson.id), *themes_of(group.lesson)])
    ]
    return found[: lesson_branches.MOST_LESSONS]


def _as_shared(group: Group, state: State) -> Iterator[tuple[SharedLesson, str]]:
    """A lesson is shared until a rule for it is decided, as others' proposals may rest on it."""
    lesson, past = group.lesson, group.past_rule
    if not lesson or is_dismissed(state.dismissals, rule_id(lesson), [i.id for i in group.items]):
        return
    units = list({item.unit or item.id: item for item in group.items}.values())[: THRESHOLD - 1]
    conversations = tuple(SharedConversation(conversation_hash(i), i.ts[:10]) for i in units)
    # The model has found these fit to share.
    checked = conversations[: lesson.shareable]
    if not past:
        is_private = (
            REDACTED in lesson.text or find_secrets(lesson.text) or names_a_home(lesson.text)
        )
        if checked and not is_private and re.fullmatch(LESSON_ID, lesson.id):
            yield SharedLesson(lesson.id, lesson.text, checked), lesson.text
    elif past.status == "proposed" and past.rule.id in state.published:
        # A proposal that cites this clone's messages counts them already, so it gets no more.
        is_ours = any(item.id in past.rule.cited for item in group.items)
        support, theme = checked if is_ours else conversations, theme_of(past.rule.id)
        if support and theme != past.rule.id:  # An id with no hash would not pass as an entry's.
            yield SharedLesson(theme, "", support), past.rule.sentence


def on_remote(workspace: Workspace) -> list[SharedLesson]:
    """What the remote has from this clone."""
    own = lesson_branches.own_branch(workspace)
    commit = lesson_branches.fetched_branches(workspace).get(own) if own else None
    return lesson_branches.lessons_in(workspace, commit) if commit else []


def still_shared(workspace: Workspace) -> list[SharedLesson]:
    """What the remote has from this clone, less the sentences since decided on or erased."""
    state = read_state(workspace, publishing=True)
    published = set(map(theme_of, state.published))
    undecided = {
        *map(theme_of, state.proposals),
        *(theme_of(e.lesson.id) for e in offers(workspace)),
    }
    kept = []
    for each in on_remote(workspace):
        if (theme := theme_of(each.id)) in published:
            # The proposal has its own words, but it may rest on these conversations.
            kept.append(each._replace(id=theme, text=""))
        elif theme in undecided or not each.text:
            kept.append(each)
    return kept


def keep_back(workspace: Workspace, lessons: Collection[SharedLesson]) -> None:
    path = workspace.make_private() / KEPT_BACK_FILE
    write_note(path, read_note(path) | {theme_of(each.id): True for each in lessons})


def share(workspace: Workspace, lessons: Sequence[SharedLesson]) -> None:
    """Make the remote have just these from this clone."""

    def content(given: Sequence[SharedLesson]) -> set[object]:
        return {(e.id, e.text, *(one[:2] for one in e.conversations)) for e in given}

    if content(lessons) != content(on_remote(workspace)):
        with workspace.lock():
            _push(workspace, [lesson_branches.own_branch(workspace, create=True)], lessons)


def withdraw(workspace: Workspace) -> int:
    """Take back what this person has shared, from any clone. Returns how many lessons that was."""
    own = lesson_branches.own_branch(workspace)
    if not own and not workspace.git.resolve(workspace.tracking(workspace.base_branch)):
        return 0
    with workspace.lock():
        Remote(workspace).fetch()
        counts = {
            name: len(lesson_branches.lessons_in(workspace, commit))
            for name, commit in lesson_branches.fetched_branches(workspace).items()
            if commit.touches and (name == own or workspace.git.is_me(commit.author))
        }
        _push(workspace, counts, ())
    return sum(counts.values())


def _push(workspace: Workspace, branches: Collection[str], lessons: Sequence[SharedLesson]) -> None:
    if not branches:
        return
    commit = lesson_branches.commit_lessons(workspace, lessons)
    moves = {
        name: Move(commit, workspace.git.resolve(workspace.tracking(name))) for name in branches
    }
    for name, failure in Remote(workspace).push(moves).items():
        raise PolicyError(f"{name} was not pushed. {failure.message}")
