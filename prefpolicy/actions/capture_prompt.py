"""Record the prompt that an agent's hook received. This takes no lock and imports little."""

import json
import os
from contextlib import suppress
from pathlib import Path

from prefpolicy.evidence import spool
from prefpolicy.git.local import (
    AGENTS_FILE,
    FROM_SETTING,
    MODEL_SETTING,
    PROJECTS_FILE,
    STORE_FILE,
    local_settings,
)
from prefpolicy.llm.choice import NONE
from prefpolicy.readers import scrub
from prefpolicy.readers.agents.prompt_hook import prompt_from_hook
from prefpolicy.readers.chat import RemarkFinder
from prefpolicy.readers.folders import folder_name
from prefpolicy.readers.projects import Projects, repository_at


def capture_prompt(
    start: Path,
    private: Path | None,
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
    if only_here and folder and not Projects(repository_at(str(start.absolute()))).is_own(folder):
        return
    if not private:
        from prefpolicy.git.workspace import Workspace

        private = Workspace.find(start).make_private()
    project = project or _project(start, private, folder)
    finder = RemarkFinder(for_model=_is_for_model(start, private, event.agent))
    event = scrub.scrubbed(event._replace(project=project, agent=agent or event.agent))
    spool.write(private / STORE_FILE, finder.sift([event]))


def _is_for_model(start: Path, private: Path, agent: str) -> bool:
    """A plugin may bring prompts from an agent that the person never let this model read."""
    settings, name = local_settings(start), agent.removesuffix("-code")
    # An agent's tracked settings can give a hook any variable, so the clone's own choice prevails.
    model = settings.get(MODEL_SETTING) or os.environ.get("PREFPOLICY_LLM", "").strip()
    named = set(settings.get(FROM_SETTING, "").split())
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        named.update(each["agent"] for each in json.loads((private / AGENTS_FILE).read_bytes()))
    return model not in ("", NONE) and (not named or not named.isdisjoint((name, "all")))


def _project(start: Path, private: Path, folder: str) -> str:
    """Only a repository's first prompt waits for the policy to be read."""
    repository = repository_at(folder)
    if not repository:
        return folder_name(folder)
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        return str(json.loads((private / PROJECTS_FILE).read_bytes())[repository.address.lower()])
    from prefpolicy.actions.logs import projects_of
    from prefpolicy.git.workspace import Workspace

    with projects_of(Workspace.find(start), keep=True) as projects:
        return projects.name(folder)
