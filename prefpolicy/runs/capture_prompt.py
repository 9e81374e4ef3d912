"""Record the prompt that an agent's hook received. This takes no lock and imports little."""

import os
from collections.abc import Mapping
from pathlib import Path

from prefpolicy.git.local import (
    DECLINED_SETTING,
    FROM_SETTING,
    MODEL_SETTING,
    PROJECTS_FILE,
    STORE_FILE,
)
from prefpolicy.llm.choice import NONE
from prefpolicy.readers import scrub
from prefpolicy.readers.agents.prompt_hook import prompt_from_hook
from prefpolicy.readers.chat import RemarkFinder
from prefpolicy.readers.folders import folder_name
from prefpolicy.readers.projects import is_elsewhere, repository_at
from prefpolicy.runs.notes import hooked_agents, read_note
from prefpolicy.store import spool


def capture_prompt(
    start: Path,
    private: Path | None,
    settings: Mapping[str, str],
    payload: bytes,
    project: str | None,
    agent: str | None,
    *,
    only_here: bool,
) -> None:
    """Spool what the store would keep of it."""
    prompt = prompt_from_hook(payload)
    if not prompt:
        return
    event, folder = prompt
    if only_here and is_elsewhere(folder, start):
        return
    if not private:
        from prefpolicy.git.workspace import Workspace

        private = Workspace.find(start).make_private()
    # A plugin may bring prompts from an agent that the person declined, or never let a model read.
    name = event.agent.removesuffix("-code")
    chosen = {*settings.get(FROM_SETTING, "").split(), *dict(hooked_agents(private))}
    is_chosen = not chosen.isdisjoint((name, "all"))
    if not is_chosen and name in settings.get(DECLINED_SETTING, "").split():
        return
    project = project or _project(start, private, folder)
    finder = RemarkFinder(for_model=_has_model(settings) and (is_chosen or not chosen))
    event = scrub.scrubbed(event._replace(project=project, agent=agent or event.agent))
    spool.write(private / STORE_FILE, finder.sift([event]))


def _has_model(settings: Mapping[str, str]) -> bool:
    # An agent's tracked settings can give a hook any variable, so the clone's own choice prevails.
    model = settings.get(MODEL_SETTING) or os.environ.get("PREFPOLICY_LLM", "").strip()
    return model not in ("", NONE)


def _project(start: Path, private: Path, folder: str) -> str:
    """Only a repository's first prompt waits for the policy to be read."""
    repository = repository_at(folder)
    if not repository:
        return folder_name(folder)
    if name := read_note(private / PROJECTS_FILE).get(repository.address.lower()):
        return str(name)
    from prefpolicy.git.workspace import Workspace
    from prefpolicy.runs.logs import projects_of

    with projects_of(Workspace.find(start), keep=True) as projects:
        return projects.name(folder)
