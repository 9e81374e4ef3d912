"""A first run and a rerun of `propose --from claude`, over invented transcripts.

    python benchmarks/logs.py [--megabytes 1000]

Times are processor seconds, git's included. The logs are written under a temporary home.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from speed import PREFPOLICY, WORDS, measure, new_repository

#: A transcript is about 500 kB: mostly tools' output, with a prompt after every so many calls.
CALLS, CALLS_A_PROMPT, OUTPUT_WORDS = 100, 15, 600
CORRECTIONS = ("No, always use pnpm, not npm.", "Never commit to main.", "Don't skip the tests.")


def records(chance: random.Random, outputs: list[str]) -> Iterator[tuple[str, object]]:
    for call in range(CALLS):
        if not call % CALLS_A_PROMPT:
            task = f"Add the {' '.join(chance.sample(WORDS.split(), 8))} page."
            yield "user", chance.choice(CORRECTIONS) if chance.random() < 0.05 else task
        use = {"type": "tool_use", "id": f"t{call}", "name": "Bash", "input": {"command": "ls"}}
        yield "assistant", [{"type": "text", "text": "I will look at that."}, use]
        output = chance.choice(outputs)
        yield "user", [{"type": "tool_result", "tool_use_id": f"t{call}", "content": output}]


def write_logs(folder: Path, project: Path, size: int) -> int:
    """Returns the number of files."""
    folder.mkdir(parents=True)
    chance, files = random.Random(1), 0
    outputs = [" ".join(chance.choices(WORDS.split(), k=OUTPUT_WORDS)) for _ in range(100)]
    while size > 0:
        files += 1
        shared = {"sessionId": f"s{files}", "cwd": str(project)}
        lines = (
            shared
            | {"type": kind, "uuid": f"{files}-{n}", "message": {"content": content}}
            | {"timestamp": f"2026-09-{files % 28 + 1:02}T08:00:00.{files % 1000:03}Z"}
            for n, (kind, content) in enumerate(records(chance, outputs))
        )
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
        size -= (folder / f"s{files}.jsonl").write_bytes(text.encode())
    return files


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    size = parser.parse_args().megabytes
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        env = {"HOME": name, "USERPROFILE": name, "CLAUDE_CONFIG_DIR": str(home / ".claude")}
        (home / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = b@example.com\n")
        project = new_repository(home / "shop", env)
        files = write_logs(home / ".claude/projects/shop", project, size * 1_000_000)
        command = (*PREFPOLICY, "propose", "--from", "claude")
        first, again = (measure(project, *command, env=env) for _ in range(2))
    print(f"{size:,} MB in {files:,} files")
    print(f"first run: {first.seconds:.1f} s, {first.megabytes:.0f} MB")
    print(f"rerun: {again.seconds:.1f} s, {again.megabytes:.0f} MB")
    print(f"ratio: {again.seconds / first.seconds:.3f}")


if __name__ == "__main__":
    main()
