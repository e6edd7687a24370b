import socket
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from benchmarks.quality.recall import note_rates
from tests.harness.api import Api
from tests.harness.memory import Scope
from tests.harness.servers import Node
from thoughtline.memory import model
from thoughtline.settings import Settings

DEFAULT = Settings().embedding_model
AS_SAFETENSORS = "sentence-transformers/all-MiniLM-L6-v2"
NOTE, PARAPHRASE = "The deadlock went away once both accounts were locked in order.", "transactions block each other"


@contextmanager
def served(redis, name, **env):
    with Node(redis.url, THOUGHTLINE_EMBEDDING_MODEL=name, **env) as node, Api(node.url) as api:
        yield Scope(api, "work")


def stored_traces(redis):
    with redis.client() as client:
        return b"".join(trace for key in client.keys("*:traces:*") for trace in client.hvals(key))


def test_the_tools_are_listed_without_heavy_imports():
    code = "import sys, thoughtline.tools; sys.exit(bool({'numpy', 'onnxruntime'} & set(sys.modules)))"

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_model_that_cannot_load_loses_no_memory(own_redis, tmp_path):
    for file in ("model.onnx", "tokenizer.json"):
        (tmp_path / file).write_text("not a model")

    with served(own_redis, str(tmp_path)) as scope:
        id = scope.remember(NOTE)

        assert scope.ids("deadlock") == [id]
        assert scope.call("recall", cue="deadlock")["ranked_by"] == "words"


def test_a_download_that_hangs_holds_up_neither_the_tools_nor_the_exit(own_redis, tmp_path):
    pytest.importorskip("onnxruntime")
    with socket.create_server(("127.0.0.1", 0)) as silent_hub:
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{silent_hub.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path)}
        with served(own_redis, "example/model", COGNITIVE_TIMEOUT_MS="6000", NO_PROXY="127.0.0.1", **env) as scope:
            id = scope.remember(NOTE)
            silent_hub.settimeout(60)
            download, _ = silent_hub.accept()

            assert scope.ids("deadlock") == [id]
            assert scope.api.start()
        download.close()


@pytest.mark.system
def test_coding_notes_are_found_by_meaning_and_unrelated_cues_find_nothing(own_redis):
    with served(own_redis, DEFAULT) as scope:
        scope.wait_for_model()
        rates = note_rates(scope.api, "held out")

        scope.remember("支付服务的超时时间是三十秒")
        assert scope.ids("红烧肉的做法") == []

    assert rates["paraphrase found"] >= 0.7
    assert rates["identifier first"] >= 0.95
    assert rates["unrelated empty"] >= 0.9


@pytest.mark.system
def test_adding_or_changing_the_model_embeds_again(own_redis):
    from thoughtline.memory.embedder import locate

    with served(own_redis, "off") as scope:
        id = scope.remember(NOTE)
        scope.remember("Lunch is at noon.")
        assert scope.ids(PARAPHRASE) == []

    names = (DEFAULT, str(locate(AS_SAFETENSORS)[0].parent))
    fingerprints = [model.load(name).fingerprint.encode() for name in names]
    for name, current in zip(names, fingerprints, strict=True):
        with served(own_redis, name) as scope:
            scope.wait_for_model()
            assert scope.ids(PARAPHRASE) == [id]
        assert [stored_traces(own_redis).count(each) for each in fingerprints] == [
            2 * (each == current) for each in fingerprints
        ]


@pytest.mark.system
def test_safetensors_weights_give_the_vectors_of_their_published_onnx_export():
    ours, published = (model.load(name).cue(NOTE) for name in (AS_SAFETENSORS, DEFAULT))

    assert np.dot(ours, published) > 0.97


@pytest.mark.system
def test_the_default_model_does_not_find_all_notes_in_another_language_alike(own_redis):
    with served(own_redis, DEFAULT) as scope:
        scope.wait_for_model()
        notes = [
            "支付服务的超时时间是三十秒",
            "周五下午团队一起去爬山",
            "Le chat dort dans la cuisine.",
            "La facture est dans le tiroir.",
        ]

        assert [scope.call("remember", content=note).get("similar") for note in notes] == [None] * 4
