"""Which model is set: by a flag, the environment or this clone. No tracked file can set one."""

import os
from dataclasses import replace

from prefpolicy.git.local import MODEL_SETTING
from prefpolicy.git.workspace import Workspace
from prefpolicy.llm.choice import NONE, Choice
from prefpolicy.store import spool
from prefpolicy.store.store import Store
from prefpolicy.store.study_log import StudyLog

_NAME = "prefpolicy.llmModel"


def chosen(workspace: Workspace | None, flags: Choice, otherwise: str = NONE) -> Choice | None:
    """The model to use, not yet validated. A saved model name applies only to the saved spec."""
    #: `$PREFPOLICY_LLM`: The default for `--llm`. It overrides the model that `init` saved.
    spec = flags.spec or os.environ.get("PREFPOLICY_LLM", "").strip()
    #: `$PREFPOLICY_LLM_MODEL`: The default for `--llm-model`.
    name = flags.name or os.environ.get("PREFPOLICY_LLM_MODEL", "").strip()
    if workspace and not spec and (spec := workspace.git.setting(MODEL_SETTING, local=True)):
        name = name or workspace.git.setting(_NAME, local=True)
    spec = spec or otherwise
    return None if spec == NONE else replace(flags, spec=spec, name=name)


def save(workspace: Workspace, choice: Choice) -> None:
    """Save the choice, even `none`, which also deletes the prompts that waited for a model."""
    if choice.spec == NONE and (workspace.store_path.exists() or spool.files(workspace.store_path)):
        with Store.open(workspace.store_path) as store:
            StudyLog(store).drop_prompts()
    workspace.git.save_setting(MODEL_SETTING, choice.spec)
    workspace.git.save_setting(_NAME, "" if choice.spec == NONE else choice.name)
