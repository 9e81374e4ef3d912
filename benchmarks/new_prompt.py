"""What `propose` costs when one prompt is new, against importing four libraries.

    python benchmarks/new_prompt.py FOLDER [--prompts 2000] [--rounds 5] [--keep WORK]

FOLDER is as for `real.py`. Its prompts become Claude Code transcripts under a temporary home, and
each new prompt arrives as it would from the agent: by the hook, and in the transcript. The
repository has active rules, open proposals and a committed CLAUDE.md. Times are processor seconds,
git's included, and the least of several rounds.

The language model's own time is left out. An ordinary prompt costs the least, and a correction that
states a new rule costs the most, because all the remarks and lessons are mined again. One that may
reword a rule also loads the embedding model, which adds about twice the time of those imports.
"""

import argparse
import csv
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import uuid
from datetime import UTC, datetime
from pathlib import Path

from replay import read_rows, write_rows
from speed import BARE_IMPORT, COLUMNS, GIT_CONFIG, PREFPOLICY, rows

from hooks import seconds

#: Each round's number goes into the prompt, so that its words are new too. A correction then
#: contradicts the one before it, and replaces that one's proposal if it got one.
NEW_PROMPTS = {
    "an ordinary prompt": "Why does page {} of the checkout load twice? Have a look at cart.py.",
    "a correction": "No, never keep more than {} retries in the payment client.",
}
RULES = (
    *("Answer in English.", "Name branches after their ticket.", "Keep the changelog current."),
    *("Quote shell variables.", "Prefer SQLite for fixtures."),
)
#: Stands in for the model while runs are timed. It finds nothing, and costs next to nothing.
QUIET_MODEL = """cmd:sh -c 'cat >/dev/null; echo "{\\"lessons\\": [], \\"keep\\": []}"'"""
MAIL_ROWS = 20_000
#: Stands in for the hand-written part of a CLAUDE.md.
HANDWRITTEN = Path(__file__).parents[1] / "docs/reasons.md"


class Project:
    """A repository, with its own folder of transcripts."""

    def __init__(self, folder):
        self.folder = folder
        self.config = folder.with_suffix(".claude")

    def run(self, *words, stdin=""):
        """The processor seconds that the command took."""
        os.environ["CLAUDE_CONFIG_DIR"] = str(self.config)
        return seconds([*PREFPOLICY, "-C", str(self.folder), *map(str, words)], stdin)

    def proposals(self):
        listing = ["for-each-ref", "--format=%(refname:lstrip=4)", "refs/heads/prefpolicy/rule"]
        return subprocess.check_output(["git", "-C", self.folder, *listing], text=True).split()

    def log(self, session, kind, text, when):
        path = self.config / "projects" / self.folder.name / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        content = text if kind == "user" else [{"type": "text", "text": text}]
        record = {"sessionId": session, "cwd": str(self.folder), "timestamp": when, "type": kind}
        record |= {"uuid": str(uuid.uuid4()), "message": {"content": content}}
        with path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")

    def set_up(self, history, *first_run):
        self.folder.mkdir()
        shutil.copy(HANDWRITTEN, self.folder / "CLAUDE.md")
        for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
            seconds(["git", "-C", str(self.folder), *words])
        self.run("init", "--no-workflows", "--to", "CLAUDE.md", "--hermes-home", "")
        for row in history:
            if row["agent_before"]:
                self.log(row["item_id"], "assistant", row["agent_before"], row["ts"])
            self.log(row["item_id"], "user", row["text"], row["ts"])
        self.run("propose", "--from", "claude", *first_run)
        for name in self.proposals()[::2]:
            self.run("accept", name)
        for rule in RULES:
            self.run("add", rule)
        self.run("propose")

    def time_new_prompt(self, text, model):
        session = str(uuid.uuid4())
        self.log(session, "user", text, datetime.now(UTC).isoformat())
        payload = {"session_id": session, "cwd": str(self.folder), "prompt": text}
        self.run("capture", "--hook", "--only-here", stdin=json.dumps(payload))
        return self.run("propose", "--from", "claude", "--llm", model)


def read_history(folder, count):
    """The first `count` prompts, taking one person after another, and those people's themes."""
    history, themes = [], []
    for path in sorted(folder.glob("*.csv")):
        if len(history) < count:
            history += read_rows(path)
            themes += json.loads(path.with_suffix(".labels.json").read_bytes())["themes"]
    return history[:count], themes


def projects(work, history, themes):
    """Each project by its description, with the model that its timed runs use."""
    export, mail = work / "history.csv", work / "mail.csv"
    write_rows(export, history)
    export.with_suffix(".labels.json").write_text(json.dumps({"themes": themes}))
    with mail.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([COLUMNS, *rows(0, MAIL_ROWS, 1)])
    labeller = [sys.executable, str(Path(__file__).with_name("label_model.py")), str(export)]
    reading = ("--llm", f"cmd:{shlex.join(labeller)}", "--llm-limit", len(history))
    for name, first_run, model in (
        ("offline", (), "none"),
        ("lessons", reading, QUIET_MODEL),
        ("mail", (mail,), "none"),
    ):
        project = Project(work / name)
        if not project.folder.exists():
            project.set_up(history, *first_run)
        yield f"{name}, {len(project.proposals())} open", project, model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prompts", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="keep the repositories here, and reuse them")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = (given.keep or Path(temporary)).resolve()
        work.mkdir(exist_ok=True)
        (work / ".gitconfig").write_text(GIT_CONFIG)
        # An installed package has its bytecode, whatever this shell's settings.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
        os.environ |= {"HOME": str(work), "XDG_CACHE_HOME": str(work / "cache")}
        os.environ["PYTHONPYCACHEPREFIX"] = str(work / "bytecode")
        for name, project, model in projects(work, *read_history(given.folder, given.prompts)):
            for kind, prompt in NEW_PROMPTS.items():
                bare, taken = [], []
                for _ in range(given.rounds):
                    bare.append(seconds([sys.executable, "-c", BARE_IMPORT]))
                    number = uuid.uuid4().int % 1000
                    taken.append(project.time_new_prompt(prompt.format(number), model))
                ratio = min(taken) / min(bare)
                print(f"{name:20} {kind:20} {min(taken):6.3f} s  {ratio:5.1f}", flush=True)


if __name__ == "__main__":
    main()
