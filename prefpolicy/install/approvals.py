"""Make an agent ask before it runs a command that only a person should decide on.

"Don't ask again", in answer to the skill's first command, allows every command of the program.
The rules here override that. They name the program as the skill does, so they catch no other
command that mentions prefpolicy.
"""

import json
import re
import shlex

#: These change what agents read or who reads the prompts, or delete something.
_DECIDING = (
    *("accept", "add", "set", "import", "forget", "dismiss", "graduate", "sync"),
    *("init", "uninstall", "erase", "purge"),
)
_HEADING = "# Written by `prefpolicy init`, and removed by `prefpolicy uninstall`.\n"


def claude_entries(program: str) -> list[str]:
    """For `permissions.ask`."""
    return [f"Bash({program}* {name}{rest})" for name in _DECIDING for rest in ("", " *")]


def codex_rules(program: str, top: str) -> str:
    """A rule is a list of words or of choices, with no wildcard.

    The bare name is for the plugin's skill.
    """
    why = "Only a person changes the policy."
    patterns = (
        [*words, *option, _DECIDING]
        for words in (shlex.split(program), ["prefpolicy"])
        for option in ([], ["-C", [top, "."]])
    )
    return _HEADING + "".join(
        f'prefix_rule(pattern={_quoted(each)}, decision="prompt", justification="{why}")\n'
        for each in patterns
    )


def gemini_policy(program: str, top: str) -> str:
    """Gemini CLI matches the pattern against JSON, and drops one with nested repeats.

    An answer that is saved for good has priority 950. The bare name is for the extension's skill.
    """
    path, here = (re.escape(_quoted(each)[1:-1]) for each in (program, shlex.quote(top)))
    pattern = rf"(?:{path}|prefpolicy)(?:| -C {here}| -C ?[^ ]+) (?:{'|'.join(_DECIDING)})\b"
    return (
        f'{_HEADING}[[rule]]\ntoolName = "run_shell_command"\ncommandRegex = {_quoted(pattern)}\n'
        'decision = "ask_user"\npriority = 951\nmodes = ["default", "autoEdit"]\n'
    )


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
