import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from prefpolicy.errors import InputError
from prefpolicy.words.engine import load_meaning
from prefpolicy.words.model import Embedder, find_model
from prefpolicy.words.settings import DEFAULT_MODEL

PNPM = ["no, use pnpm", "use pnpm instead of npm", "we use pnpm here, not npm"]
GERMAN = "Rechnungen bitte immer als Entwurf speichern"
GROUP_IN_A_NEW_PROCESS = f"""
import json, sys
from prefpolicy.words.engine import load_meaning
notices = []
meaning = load_meaning({{}}, cache=None, notify=notices.append, download=DOWNLOAD)
heavy = [name for name in ("numpy", "onnxruntime", "huggingface_hub") if sys.modules.get(name)]
print(json.dumps({{"heavy": heavy, "groups": meaning.group({PNPM}), "notices": notices}}))
"""


class Cache(dict):
    def get_vectors(self, model, texts):
        return {text: self[model, text] for text in texts if (model, text) in self}

    def put_vectors(self, model, vectors):
        assert not self.get_vectors(model, vectors), "embedded twice"
        self.update({(model, text): vector for text, vector in vectors.items()})


def engine(settings, **options):
    notices = []
    return load_meaning(settings, **{"cache": None, **options}, notify=notices.append), notices


def group_in_a_new_process(prelude="", download=True, **environment):
    code = prelude + GROUP_IN_A_NEW_PROCESS.replace("DOWNLOAD", str(download))
    environment = {**os.environ, **environment}
    return json.loads(subprocess.check_output([sys.executable, "-c", code], env=environment))


@pytest.fixture
def empty_hub():
    """A hub on loopback that has no model, and the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "*"}, asked
        server.shutdown()


@pytest.fixture(scope="module")
def small_model():
    return find_model(DEFAULT_MODEL, download=True, notify=print)


@pytest.mark.parametrize(
    "settings",
    [
        {"modle": "none"},
        {"model": 3},
        {"model": " "},
        {"entailment_model": ["a"]},
        {"group_threshold": 2},
        {"group_threshold": True},
        {"group_threshold": float("nan")},
    ],
    ids=str,
)
def test_a_bad_setting_is_named_with_its_file(settings):
    with pytest.raises(InputError, match=rf"policy/config\.yaml.*{next(iter(settings))}"):
        engine(settings)


def test_the_environment_overrides_the_model(monkeypatch):
    monkeypatch.setenv("PREFPOLICY_MODEL", "None")
    meaning, notices = engine({"model": "/no/such/folder"})
    assert meaning.group(PNPM) == meaning.group(PNPM) == [[0, 1, 2]]
    assert notices == ["Comparing words only (lexical fallback): the model is set to none."]


def test_one_wording_needs_no_engine():
    meaning, notices = engine({"model": "/no/such/folder"})
    assert (meaning.group([]), meaning.group(["a", "a"]), notices) == ([], [[0, 1]], [])


def test_a_threshold_can_be_chosen():
    meaning, _ = engine({"model": "none", "group_threshold": 0.95})
    assert meaning.group(PNPM) == [[0], [1, 2]]


def test_without_the_extra_words_are_compared_and_one_line_says_so():
    hide = "import sys; sys.modules.update(numpy=None, onnxruntime=None, huggingface_hub=None)"
    result = group_in_a_new_process(hide)
    [notice] = result["notices"]
    assert result["groups"] == [[0, 1, 2]]
    assert "lexical" in notice
    assert 'pip install ".[semantic]"' in notice


@pytest.mark.parametrize("download", [True, False])
def test_the_hub_is_asked_only_when_downloading_is_allowed(empty_hub, tmp_path, download):
    environment, asked = empty_hub
    result = group_in_a_new_process(download=download, HF_HUB_CACHE=str(tmp_path), **environment)
    [notice] = result["notices"]
    assert DEFAULT_MODEL in notice
    assert "\n" not in notice
    assert (result["groups"], bool(asked)) == ([[0, 1, 2]], download)


def test_a_downloaded_model_loads_late_and_without_the_network(empty_hub, small_model):
    environment, asked = empty_hub
    result = group_in_a_new_process(**environment)
    assert (result, asked) == ({"heavy": [], "groups": [[0, 1, 2]], "notices": []}, [])


def test_a_default_model_whose_files_have_changed_is_not_used(small_model, tmp_path):
    snapshot = tmp_path.joinpath(*small_model.folder.parts[-3:])
    shutil.copytree(small_model.folder, snapshot)
    with (snapshot / "tokenizer.json").open("a") as tokenizer:
        tokenizer.write("\n")
    [notice] = group_in_a_new_process(download=False, HF_HUB_CACHE=str(tmp_path))["notices"]
    assert "not those that this release was tested with" in notice


def test_a_model_runs_from_a_folder(small_model):
    meaning, notices = engine({"model": str(small_model.folder)}, download=False)
    assert meaning.group(["don't name competitors", "stop naming rival companies"]) == [[0, 1]]
    assert notices == []


@pytest.fixture(params=["missing", "empty", "damaged", "not a name"])
def unusable_model(request, tmp_path):
    if request.param == "damaged":
        for name in ("config.json", "tokenizer.json", "model.onnx"):
            (tmp_path / name).write_text("{}")
    return {"missing": str(tmp_path / "gone"), "not a name": "a b/c/d"}.get(
        request.param, str(tmp_path)
    )


def test_an_unusable_model_is_reported_once(unusable_model):
    meaning, notices = engine({"model": unusable_model}, download=False)
    assert meaning.group(PNPM) == [[0, 1, 2]]
    assert meaning.relate(PNPM[1:2], PNPM[2:])[0][0].kind == "duplicate"
    [notice] = notices
    assert unusable_model in notice


@pytest.mark.parametrize(
    ("setting", "kind"), [("cross-encoder/nli-MiniLM2-L6-H768", "duplicate"), ("none", "similar")]
)
def test_a_config_that_names_an_entailment_model_still_opens(setting, kind):
    meaning, notices = engine({"entailment_model": setting}, download=False)
    [[relation]] = meaning.relate(["Keep pull requests small."], ["Avoid large pull requests."])
    assert (relation.kind, notices) == (kind, [])


def test_a_rerun_embeds_only_what_is_new():
    cache = Cache()
    first = engine({}, cache=cache)[0].group(PNPM)
    known = set(cache)
    assert engine({}, cache=cache)[0].group(PNPM) == first
    assert set(cache) == known
    engine({}, cache=cache)[0].group([*PNPM, "Keep the replies short"])
    assert {text for _, text in set(cache) - known} == {"Keep the replies short"}


def test_cached_vectors_are_compared_without_the_models_libraries(small_model):
    cache = Cache()
    expected = engine({}, cache=cache)[0].relate(PNPM[:1], PNPM[1:])
    code = f"""
import sys
from prefpolicy.words.engine import load_meaning
class Cache:
    def get_vectors(self, model, texts):
        return {{text: vector for (_, text), vector in {dict(cache)}.items()}}
print(load_meaning({{}}, cache=Cache(), notify=print).relate({PNPM[:1]}, {PNPM[1:]}))
assert {{"numpy", "onnxruntime", "tokenizers", "huggingface_hub"}}.isdisjoint(sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{expected}\n"


def test_a_multilingual_model_is_looked_for_only_on_need():
    meaning, notices = engine({"multilingual_model": "/no/multilingual"})
    meaning.group([*PNPM, "No em dashes.", "Ask José about the new layout"])
    assert notices == []
    assert meaning.group([*PNPM, GERMAN]) == [[0, 1, 2], [3]]
    [notice] = notices
    assert "other than English" in notice
    assert "/no/multilingual" in notice


def test_a_multilingual_model_compares_other_languages_and_keeps_its_own_vectors(small_model):
    texts = [GERMAN, "Rechnungen nur als Entwurf speichern"]
    cache, folder = Cache(), str(small_model.folder)
    assert engine({})[0].group(texts) == [[0], [1]]
    meaning, _ = engine({"multilingual_model": folder}, cache=cache)
    assert meaning.group(texts) == [[0, 1]]
    assert {model.partition("@")[0] for model, _ in cache} == {folder}
    assert meaning.relate(texts[:1], texts[1:])[0][0].kind == "similar"


def test_a_vector_is_the_same_in_any_batch(small_model):
    alone = Embedder(small_model, None, print).embed(PNPM[:1])
    among = Embedder(small_model, None, print).embed([*PNPM, "a much longer text " * 20])
    assert alone[0] == among[0]
