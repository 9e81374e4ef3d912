"""`capture --hook`. A person waits for this at each prompt, so it takes no lock and imports little.

`benchmarks/hooks.py` measures it.
"""

import json
import os
from contextlib import suppress
from pathlib import Path

from prefpolicy.evidence import spool
from prefpolicy.git.local import (
    MODEL_SETTING,
    PROJECTS_FILE,
    STORE_FILE,
    local_setting,
    private_folder,
)
from prefpolicy.llm.choice import NONE
from prefpolicy.readers import scrub
from prefpolicy.readers.agents.prompt_hook import prompt_from_hook
from prefpolicy.readers.chat import RemarkFinder
from prefpolicy.readers.projects import Projects, folder_name, repository_at


def capture_prompt(
    start: Path,
    payload: bytes,
    *,
    project: str | None = None,
    agent: str | None = None,
    only_here: bool = False,
) -> None:
    """Spool what the store would keep of the prompt that an agent's hook received."""
    prompt = prompt_from_hook(payload)
    if not prompt:
        return
    event, folder = prompt
    if only_here and folder and not Projects(repository_at(str(start.absolute()))).is_own(folder):
        return
    private = private_folder(start)
    if not private:
        from prefpolicy.git.workspace import Workspace

        private = Workspace.find(start).make_private()
    project = project or _project(start, private, folder)
    event = scrub.scrubbed(event._replace(project=project, agent=agent or event.agent))
    model = os.environ.get("PREFPOLICY_LLM", "").strip() or local_setting(start, MODEL_SETTING)
    found = RemarkFinder(for_model=model not in ("", NONE)).sift([event])
    spool.write(private / STORE_FILE, found)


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
