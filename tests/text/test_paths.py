import pytest

from prefpolicy.text.paths import names_a_home, relative_to, without_homes


@pytest.mark.parametrize(
    "path",
    [
        "/Users/ann/shop/run",
        "/Volumes/Data/Users/ann/run",
        "/home/ann.lee/run",
        "/var/home/ann/run",
        "/root/run",
        "file:///Users/ann/run",
        r"C:\Users\Ann Lee\shop\run",
        r"c:\\users\\ann\\run",
        "C:/Users/ann/run",
        "/mnt/c/Users/ann/run",
        r"\\wsl.localhost\Ubuntu\home\ann\run",
    ],
)
def test_a_home_is_known_on_every_system(path):
    assert names_a_home(f"Use `{path}` first")
    assert without_homes(f"Use `{path}` first") == "Use `run` first"


@pytest.mark.parametrize(
    "path",
    [
        "~/.ssh",
        "$HOME/home/x",
        "src/home/index.ts",
        "https://example.com/home/ann",
        "/users/42",
        "/home/runner/work",
        "/Users/<name>/x",
        "/usr/local/bin",
    ],
)
def test_other_paths_are_nobodys(path):
    assert not names_a_home(f"Use {path}")


@pytest.mark.parametrize(
    ("path", "relative"),
    [
        ("/Users/ann/shop/.venv/bin/python", ".venv/bin/python"),
        ("/Users/ann/shop/test.sh", "./test.sh"),
        ("/Users/ann/shop/.worktrees/fix/src/a.py", "src/a.py"),
        (r"c:\users\ann\shop\.venv\Scripts\python.exe", ".venv/Scripts/python.exe"),
        ("/Users/ann/shop-old/a.py", None),
        ("/backup/Users/ann/shop/a.py", None),
        ("/Users/ann/shop/", None),
    ],
)
def test_only_a_path_inside_a_checkout_is_made_relative(path, relative):
    folders = ["/Users/ann/shop", "/Users/ann/shop/.worktrees/fix", "C:/Users/ann/shop"]
    assert relative_to(folders, f"Run {path}, always") == f"Run {relative or path}, always"
