"""The skill that a Hermes assistant's nightly job follows."""

import os
import shlex
import shutil
from pathlib import Path

from prefpolicy.git.local import FROM_SETTING, MODEL_SETTING
from prefpolicy.git.location import Repository
from prefpolicy.install.agents import SKILL, AgentSetup, hooked_here, own_program, template
from prefpolicy.llm.choice import AGENTS
from prefpolicy.runs.hermes import ANSWER

#: The variables that say where a person's settings and downloads are.
_FOLDERS = (
    *("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "GIT_CONFIG_GLOBAL"),
    *("HF_HOME", "HF_HUB_CACHE"),
)


def setup_for_hermes(repository: Repository, home: Path) -> AgentSetup:
    """It suits this clone's settings as they are now, so each `init` writes it again."""
    git = repository.git
    model, read = (git.setting(name, local=True) for name in (MODEL_SETTING, FROM_SETTING))
    # The job's own model must not replace the person's choice, or get other agents' prompts.
    studies = not (model or set(read.split()) - {"hermes"} or hooked_here(repository))
    text = template("nightly-skill.md")
    for name, value in {
        "%STUDY%": template("nightly-study.md") if studies else "",
        "%LAST%": "4" if studies else "1",
        "%COMMAND%": _command(repository.top, model),
        # The answer quotes people. In a command, Hermes would refuse words such as "delete from".
        "%ANSWER%": (home / ANSWER).as_posix(),
        "%ANSWER_WORD%": shlex.quote((home / ANSWER).as_posix()),
    }.items():
        text = text.replace(name, value)
    return AgentSetup("hermes", str(home / SKILL), text, "", "")


def _command(top: Path, model: str) -> str:
    """Run prefpolicy with the person's own folders.

    In a container, Hermes gives its commands the profile's HOME. That has none of the person's git
    settings, logins, downloads or Python packages.
    """
    words = [f"{name}={shlex.quote(os.environ[name])}" for name in _FOLDERS if os.environ.get(name)]
    if model in AGENTS and (found := shutil.which(model)):
        words.append(f'PATH="$PATH":{shlex.quote(str(Path(found).parent))}')
    words.append("PREFPOLICY_HINTS=off")  # Hints would point the job at other commands.
    return " ".join([*words, own_program(), "-C", shlex.quote(top.as_posix())])
