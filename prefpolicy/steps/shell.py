"""Split a command line into its simple commands and the files that it writes."""

import posixpath
import re
from contextlib import suppress
from functools import cache
from itertools import dropwhile
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

#: Programs that only run the rest of their arguments, each with its flags that take a value.
_WRAPPERS = {
    "command": "",
    "env": "-u -C",
    "exec": "",
    "nice": "-n",
    "nohup": "",
    "rtk": "",
    "sudo": "-u -g",
    "time": "",
    "timeout": "-s -k",
    "xargs": "-I -n -P -L -d",
}
#: A wrapper's flag, a variable that it sets, or its time limit.
_WRAPPER_ARGUMENT = re.compile(r"-.*|\w+=.*|[\d.]+[smhd]?", re.DOTALL)
_SHELLS = ("bash", "sh", "zsh", "dash")
_QUOTING = re.compile(r"""'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)""", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_INSTALLED = re.compile(r"\A/(?:.*/)?s?bin/")
_SCRATCH = "/dev/null/scratch"


class Action(NamedTuple):
    #: `stage` is `git add`, `switch` goes to a branch, and `checkout` names a branch or a file.
    kind: Literal["run", "edit", "stage", "switch", "checkout"]
    #: A simple command without its wrappers, a path, or a branch.
    text: str
    folder: str
    #: A command with one wrapper more each time, and last as it was typed.
    spellings: tuple[str, ...] = ()


def actions_in(command_line: str, folder: str) -> list[Action]:
    """In the order in which they would happen, if every command succeeded."""
    shell = _Shell(folder)
    with suppress(RecursionError):
        shell.run(command_line)
    return shell.actions


def joined(folder: str, path: str) -> str:
    """A log may come from another system, so this looks at no file."""
    if re.match(r"[A-Za-z]:[/\\]", folder):
        folder, path = folder.replace("\\", "/"), path.replace("\\", "/")
    is_absolute = re.match(r"~|[A-Za-z]:/", path)
    return posixpath.normpath(path if is_absolute else posixpath.join(folder, path))


@cache
def _parser() -> "Parser":
    """It takes a fifth of the hook's time to load, and an edit does not need it."""
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


class _Shell:
    def __init__(self, folder: str) -> None:
        self.actions: list[Action] = []
        self._folder = folder
        #: The folders that `cd` and `pushd` have left.
        self._left: list[str] = []
        self._variables = {"HOME": "~", "TMPDIR": _SCRATCH}

    def run(self, source: str) -> None:
        self._walk(_parser().parse(source.encode(errors="replace")).root_node)

    def _walk(self, node: "Node") -> None:
        if node.type in ("heredoc_body", "comment", "raw_string", "word"):
            return
        folder = self._folder
        for child in node.named_children:
            self._walk(child)
        if node.type in ("subshell", "command_substitution"):
            self._folder = folder
        elif node.type == "variable_assignment":
            name, _, value = self._word(node).partition("=")
            self._variables[name] = value
        elif node.type == "file_redirect":
            self._redirect(node)
        elif node.type == "command" and (program := node.child_by_field_name("name")):
            arguments = [*node.children_by_field_name("argument"), *_after_redirects(node)]
            self._command([self._word(each) for each in (program, *arguments)], _source(node))

    def _word(self, node: "Node") -> str:
        known = self._variables | {"PWD": self._folder}
        text = _VARIABLE.sub(lambda at: known.get(at[1] or at[2], at[0]), _source(node))
        text = re.sub(r"\$\(mktemp[^()]*\)", _SCRATCH, text)
        return _QUOTING.sub(lambda found: "".join(found.groups("")), text)

    def _redirect(self, node: "Node") -> None:
        target = node.child_by_field_name("destination")
        if target and re.match(r"\d?&?>(?!&)", _source(node)):
            # The shell opens the file before it starts the command.
            self.actions.insert(-1, Action("edit", self._word(target), self._folder))

    def _command(self, words: list[str], typed: str) -> None:
        spellings = [typed]
        words[0] = _INSTALLED.sub("", words[0])
        while words[0] in _WRAPPERS and (inner := _unwrapped(words)):
            spellings.insert(0, _spelled(words))
            words = [_INSTALLED.sub("", inner[0]), *inner[1:]]
        folder = self._folder
        if words[0] == "git":
            words, folder = _without_git_options(words, folder)
        self.actions.append(Action("run", _spelled(words), folder, tuple(spellings)))
        flags = [each for each in words[1:] if each.startswith("-")]
        operands = [each for each in words[1:] if each and not each.startswith("-")]
        if words[0] == "popd" or words[:2] == ["cd", "-"]:
            self._folder = self._left.pop() if self._left else folder
        elif words[0] in ("cd", "pushd"):
            self._left.append(folder)
            target = next(iter(operands), "~")
            # A computed folder is most often in the repository that the shell is in.
            self._folder = folder if is_computed(target) else joined(folder, target)
        elif words[0] in _SHELLS:
            rest = dropwhile(lambda word: not re.fullmatch(r"-\w*c", word), words)
            self.run(next((word for word in rest if not word.startswith("-")), ""))
            self._folder = folder
        elif words[0] == "tee":
            self.actions += [Action("edit", each, folder) for each in operands]
        elif words[0] == "sed" and any(re.match(r"-[A-Za-z]*i|--in-place", f) for f in flags):
            files = operands[max(flags.count("-e"), 1) :]
            self.actions += [Action("edit", each, folder) for each in files]
        elif words[:2] == ["git", "add"]:
            self.actions += [Action("stage", each, folder) for each in operands[1:]]
        elif words[:2] in (["git", "checkout"], ["git", "switch"]) and operands[1:]:
            if words[1] == "switch" or {"-b", "-B"}.intersection(flags):
                self.actions.append(Action("switch", operands[1], folder))
            elif "--" not in flags and not operands[2:]:
                self.actions.append(Action("checkout", operands[1], folder))


def is_computed(word: str) -> bool:
    """Whether it starts with a variable or a command's output, so that its place is not known."""
    return word.startswith(("$", "`"))


def _after_redirects(command: "Node") -> list["Node"]:
    """The parser takes the words after a redirect for further files to redirect to."""
    outer = command
    while outer.parent and outer.parent.type in ("list", "pipeline") and not outer.next_sibling:
        outer = outer.parent
    is_redirected = outer.parent and outer.parent.type == "redirected_statement"
    redirects = outer.parent.children[1:] if outer.parent and is_redirected else []
    return [word for each in redirects for word in each.children_by_field_name("destination")[1:]]


def _source(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _spelled(words: list[str]) -> str:
    """A quoted message is left out, so that its words are not taken for a command's."""
    return " ".join("…" if re.search(r"\s", each) else each for each in words)


def _unwrapped(words: list[str]) -> list[str]:
    """The command that a wrapper runs. `command -v` only looks one up."""
    takes_value, rest = _WRAPPERS[words[0]].split(), words[1:]
    if words[:2] == ["command", "-v"]:
        return []
    while rest and _WRAPPER_ARGUMENT.fullmatch(rest[0]):
        rest = rest[1 + (rest[0] in takes_value) :]
    return rest


def _without_git_options(words: list[str], folder: str) -> tuple[list[str], str]:
    """`git SUBCOMMAND ...`, and the folder that it acts in."""
    rest = words[1:]
    while rest[1:] and rest[0].startswith("-"):
        if rest[0] == "-C" and not rest[1].startswith("$"):
            folder = joined(folder, rest[1])
        rest = rest[1 + (rest[0] in ("-C", "-c", "--git-dir", "--work-tree")) :]
    return ["git", *rest], folder
