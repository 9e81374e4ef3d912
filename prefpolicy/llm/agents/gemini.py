"""Ask Gemini CLI one request.

Without `--llm-model`, its router makes one more call for each request, to choose a model.
"""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from prefpolicy.llm.agents.calling import (
    ROLE,
    escaped,
    result_of,
    run,
    write,
)
from prefpolicy.llm.programs import Program
from prefpolicy.llm.protocol import (
    Request,
)

#: Gemini CLI says this, and would go on trying for minutes.
RETRYING = re.compile(r"Attempt \d+ failed.*\n")
#: What Gemini CLI needs of the user's home, beside its settings: each form of its login.
_FILES = (
    *(".gemini/oauth_creds.json", ".gemini/google_accounts.json"),
    *(".gemini/gemini-credentials.json", ".gemini/installation_id", ".gemini/.env", ".env"),
)
#: As a project's settings, these outrank the user's.
_SETTINGS = {
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "ide": {"enabled": False},
    "experimental": {"enableAgents": False},
    "context": {
        "includeDirectoryTree": False,
        "loadMemoryFromIncludeDirectories": False,
        # Otherwise it reads each GEMINI.md up to the top of a repository that holds our folder.
        "memoryBoundaryMarkers": [],
    },
    "tools": {"discoveryCommand": ""},
}
_NO_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'


def ask(program: Program, model: tuple[str, ...], request: Request, scratch: Path) -> str:
    # It has no flag against saving a session, so the scratch folder is its home.
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).absolute()
    (scratch / ".gemini").mkdir()
    link: Callable[[Path, Path], object] = shutil.copy if sys.platform == "win32" else os.symlink
    for name in _FILES:
        if (home / name).is_file():
            link(home / name, scratch / name)
    if (settings := home / ".gemini/settings.json").is_file():
        # It reads the GEMINI.md of each folder in this list, which a project can only add to.
        # The key is renamed in the text, as the file may have comments.
        own = settings.read_bytes().replace(b'"includeDirectories"', b'"unusedDirectories"')
        (scratch / ".gemini/settings.json").write_bytes(own)
    if not (scratch / ".env").exists():
        write(scratch / ".env", "")  # Otherwise it takes one from /tmp, where anyone can write.
    write(program.folder / ".gemini/settings.json", json.dumps(_SETTINGS))
    output = run(
        replace(program, fatal_error=RETRYING),
        escaped(request["prompt"], "@"),  # @path reads a file.
        *(*model, "-p", "Use no tools.", "--output-format", "json"),
        *("--policy", write(scratch / "no-tools.toml", _NO_TOOLS)),
        *("--allowed-mcp-server-names", "prefpolicy-allows-none"),
        GEMINI_CLI_HOME=str(scratch),
        GEMINI_CLI_TRUST_WORKSPACE="true",
        GEMINI_CLI_IDE_WORKSPACE_PATH="",  # It would include the folders that an editor has open.
        GEMINI_SYSTEM_MD=write(scratch / "role.md", ROLE),
        GEMINI_SANDBOX="false",  # There is no tool to confine, and a container lacks these files.
        NO_BROWSER="true",
        # After an error it writes the whole request to a temporary file.
        **dict.fromkeys(("TMPDIR", "TEMP"), str(scratch)),
    )
    return str(result_of(output).get("response") or "")
