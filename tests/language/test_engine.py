import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from prefpolicy.errors import InputError, PolicyError
from prefpolicy.language.engine import load_meaning
from prefpolicy.language.hub import find_model
from prefpolicy.language.models import Model
from prefpolicy.language.settings import DEFAULT_MODEL

SMALL_MODEL = "Xenova/all-MiniLM-L6-v2"
PNPM = ["no, use pnpm", "use pnpm instead of npm", "we use pnpm here, not npm"]
GROUP_IN_A_NEW_PROCESS = f"""
import json, sys
from prefpolicy.language.engine import load_meaning
notices = []
meaning = load_meaning({{}}, cache=None, notify=notices.append, download=DOWNLOAD)
heavy = sorted({{"numpy", "onnxruntime", "huggingface_hub"}} & {{*filter(sys.modules.get, sys.modules)}})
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
    return find_model(SMALL_MODEL, download=True, notify=print)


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
    meaning, notices = engine({"model": "/no/such/folder"}, require=True)
    assert (meaning.group(PNPM), notices) == ([[0, 1, 2]], [])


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
    result = group_in_a_new_process(PREFPOLICY_MODEL=small_model.name, **environment)
    assert (result, asked) == ({"heavy": [], "groups": [[0, 1, 2]], "notices": []}, [])


def test_a_model_runs_from_a_folder(small_model):
    meaning, _ = engine({"model": str(small_model.folder)}, download=False, require=True)
    assert meaning.group(["don't name competitors", "never mention our rivals"]) == [[0, 1]]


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


def test_an_unusable_model_is_an_error_when_required(unusable_model):
    meaning, _ = engine({"model": unusable_model}, download=False, require=True)
    with pytest.raises(PolicyError, match="Cannot compare by meaning"):
        meaning.group(PNPM)


def test_embeddings_go_on_without_the_entailment_model(small_model):
    meaning, notices = engine({"entailment_model": small_model.name})
    [[relation]] = meaning.relate(["Never mention competitors by name."], ["Don't name rivals."])
    [notice] = notices
    assert relation.kind == "similar"
    assert "entailment" in notice


def test_a_rerun_embeds_only_what_is_new():
    cache = Cache()
    first = engine({}, cache=cache)[0].group(PNPM)
    known = set(cache)
    assert engine({}, cache=cache)[0].group(PNPM) == first
    assert set(cache) == known
    engine({}, cache=cache)[0].group([*PNPM, "Keep the replies short"])
    assert {text for _, text in set(cache) - known} == {"Keep the replies short", "replies short"}


def test_models_do_not_share_vectors(small_model):
    cache = Cache()
    for settings in ({}, {"model": small_model.name}):
        engine(settings, cache=cache)[0].group(PNPM)
    assert len({model for model, _ in cache}) == 2


def test_a_vector_is_the_same_in_any_batch():
    files = find_model(DEFAULT_MODEL, download=True, notify=print)
    alone = Model(files, None, print).embed(PNPM[:1])
    among = Model(files, None, print).embed([*PNPM, "a much longer text " * 20])
    assert np.array_equal(alone[0], among[0])
