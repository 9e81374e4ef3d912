from tests.support.repo import Repo


def test_the_demo_runs_the_loop_and_ends_with_a_report(cli, tmp_path, models):
    printed = cli("demo", "scratch", env={"HERMES_HOME": str(tmp_path / "hermes")}).stdout
    demo = Repo(tmp_path / "scratch")
    verdicts = {rule["id"]: rule["verdict"] for rule in demo.json("report", "later.csv")["rules"]}
    assert sorted(verdicts.values()) == ["quiet", "recurring", "working"]
    assert "Stop using npm" in printed and "$ git revert" in printed
    assert printed.index("1 rule to review") < printed.index("+- Use pnpm") < printed.index("inbox")
    assert (demo.path / "report.html").is_file()
    assert not (tmp_path / "hermes").exists()


def test_the_demo_keeps_out_of_a_folder_that_is_in_use(cli, tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    assert "not an empty folder" in cli("demo", ".", code=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
