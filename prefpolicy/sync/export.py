"""Gather a whole policy for `export`, and check the dismissals that one brings back."""

from prefpolicy.errors import InputError
from prefpolicy.git.workspace import Workspace
from prefpolicy.imports.bundle import Bundle
from prefpolicy.imports.incoming import require_safe_id
from prefpolicy.policy import yamlio
from prefpolicy.policy.text_checks import check_text
from prefpolicy.proposals.journal.journal import Journal
from prefpolicy.sync.local import readable_rules


def export(workspace: Workspace) -> Bundle:
    """The base's config and entries, of every scope, and the journal's dismissals."""
    sources = workspace.policy().sources
    rules = {rule.id: sources[rule.id] for rule in readable_rules(workspace)}
    return Bundle(committed_config(workspace), rules, Journal(workspace).dismissed_files())


def committed_config(workspace: Workspace) -> str:
    name = f"{workspace.base()}:{workspace.config_path}"
    return yamlio.decode(workspace.git.blobs([name])[name])


def new_dismissals(workspace: Workspace, bundle: Bundle, name: str) -> dict[str, str]:
    """The export's dismissals that the journal lacks, checked before anything is committed."""
    known = Journal(workspace).dismissed_files()
    new = {rule_id: text for rule_id, text in bundle.dismissed.items() if rule_id not in known}
    for rule_id, text in new.items():
        require_safe_id(rule_id, name)
        for problem in check_text(text, name):
            raise InputError(f"{name}, dismissal {rule_id}: {problem.message}")
    return new
