"""Rule files and lists to check, and what a check says of them."""


def rule(text, date="2026-01-05", **fields):
    lines = {"date": date, "text": text, **fields}
    return "".join(f"{key}: {value}\n" for key, value in lines.items())


def write_rules(repo, numbers, folder="policy"):
    for n in numbers:
        repo.write(f"{folder}/rules/r{n}.yaml", rule(f"Archive report number {n}."))


def commit_all(repo, *options, ok=True):
    repo.git("add", "-A")
    return repo.git("commit", "-q", "-m", "Change", *options, ok=ok)


def listing(numbers):
    """A list whose entry `n` is dated January `n`."""
    bullets = "".join(f"- [2026-01-{n:02}] Archive report number {n}.\n" for n in numbers)
    return f"## Observed Preferences\n\n{bullets}"


def failures(repo, *args, **options):
    """The code, file name and line of each problem of a check that must fail."""
    problems = repo.json("check", *args, code=1, **options)["problems"]
    return [(each["code"], each["path"].rpartition("/")[2], each["line"]) for each in problems]
