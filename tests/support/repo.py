"""Drive the real command and real git."""

import csv
import json
import subprocess
from pathlib import Path

from click.testing import CliRunner


def run(cwd, *args, code=0, stdin=None, env=None):
    """Run a command in this process and require its exit status (None accepts any)."""
    from prefpolicy.cli.group import cli

    result = CliRunner().invoke(
        cli, ["-C", str(cwd), *map(str, args)], input=stdin, env=env, catch_exceptions=False
    )
    assert code is None or result.exit_code == code, f"exit {result.exit_code}\n{result.output}"
    return result


def write_csv(path, rows):
    """Write dicts as an export; the columns are every key that any of them has."""
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
    return path


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    def run(self, *args, **options):
        return run(self.path, *args, **options)

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def git(self, *args, ok=True):
        """Git's output. With `ok=False` the command must fail, and stderr is included."""
        done = subprocess.run(
            ["git", *map(str, args)], cwd=self.path, capture_output=True, encoding="utf-8"
        )
        assert (done.returncode == 0) == ok, f"git {args}\n{done.stdout}{done.stderr}"
        return done.stdout.strip() if ok else done.stdout + done.stderr

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def commit_rule(self, rule_id, text, date="2026-01-05", **fields):
        """Commit a rule file as a person would write it. Values are given as YAML."""
        lines = {"date": date, "text": json.dumps(text, ensure_ascii=False), **fields}
        name = f"policy/rules/{rule_id}.yaml"
        self.write(name, "".join(f"{key}: {value}\n" for key, value in lines.items()))
        self.git("add", name)
        self.git("commit", "-q", "-m", f"Add {rule_id}")

    def proposals(self):
        """The ids that have a local proposal branch."""
        listing = self.git(
            "for-each-ref", "--format=%(refname:lstrip=4)", "refs/heads/prefpolicy/rule"
        )
        return listing.split()

    def active(self, *args):
        return [rule["id"] for rule in self.json("show", *args)["rules"]]
