"""Run a BERT or RoBERTa model on ONNX Runtime: token ids in, a vector a token or label scores out.

The layers of a safetensors checkpoint become an ONNX graph in memory. Its table of word vectors,
which is most of a multilingual model, stays on disk, and only a text's own rows are read.
"""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime  # type: ignore[import-untyped,unused-ignore]
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[np.float32]
FAMILIES = ("bert", "roberta", "xlm-roberta")
DTYPES = {"F32": "<f4", "F16": "<f2"}
BLOCK = 128
RUNTIME_OPERATORS = "com.microsoft"
MAX_HEADER = 10_000_000


def _open_session(model: bytes | str) -> Any:
    options = onnxruntime.SessionOptions()
    # A sentence is too short to share out. Several run side by side instead.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Export:
    """A model that is published as ONNX already."""

    def __init__(self, path: Path) -> None:
        self._session = _open_session(str(path))
        self._inputs = [given.name for given in self._session.get_inputs()]

    def __call__(self, ids: Sequence[int], segments: Sequence[int]) -> Array:
        known = {"input_ids": ids, "attention_mask": [1] * len(ids), "token_type_ids": segments}
        feed = {name: np.array([known[name]], dtype=np.int64) for name in self._inputs}
        return np.atleast_2d(self._session.run(None, feed)[0][0]).astype(np.float32)


class Checkpoint:
    """A model that is published as safetensors."""

    def __init__(self, path: Path, config: dict[str, Any]) -> None:
        if config.get("model_type") not in FAMILIES or config.get("hidden_act") != "gelu":
            raise ValueError("it has no ONNX file and is not a BERT or RoBERTa model")
        self._first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        self._session = _open_session(_Graph(path, config).serialize())
        self._weights = _Weights(path)
        self._positions = self._weights["embeddings.position_embeddings.weight"]
        self._segments = self._weights["embeddings.token_type_embeddings.weight"]

    def __call__(self, ids: Sequence[int], segments: Sequence[int]) -> Array:
        words = self._weights.rows("embeddings.word_embeddings.weight", ids)
        positions = self._positions[self._first_position : self._first_position + len(ids)]
        kinds = self._segments[np.minimum(segments, len(self._segments) - 1)]
        output: Array = self._session.run(None, {"tokens": words + positions + kinds})[0]
        return output


class _Weights:
    """A safetensors file's tensors, by their names without the model family's prefix.

    They are read rather than mapped: mapped pages would count as this process's memory.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            length = min(int.from_bytes(file.read(8), "little"), MAX_HEADER)
            header = json.loads(file.read(length))
        self._start = 8 + length
        self._entries = {
            name.removeprefix("roberta.").removeprefix("bert."): entry
            for name, entry in header.items()
        }

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> Array:
        shape = self._entries[name]["shape"]
        return self._read(name, [0], math.prod(shape)).reshape(shape)

    def rows(self, name: str, indexes: Sequence[int]) -> Array:
        return self._read(name, indexes, self._entries[name]["shape"][1])

    def _read(self, name: str, indexes: Sequence[int], width: int) -> Array:
        entry = self._entries[name]
        rows = np.empty((len(indexes), width), dtype=DTYPES[entry["dtype"]])
        with self._path.open("rb") as file:
            for row, index in zip(rows, indexes, strict=True):
                file.seek(self._start + entry["data_offsets"][0] + index * row.nbytes)
                if file.readinto(row.data) != row.nbytes:
                    raise ValueError(f"{self._path.name} is cut short")
        return rows.astype(np.float32, copy=False)


class _Graph:
    """The encoder for one text at a time, so it needs neither padding nor a mask."""

    def __init__(self, path: Path, config: dict[str, Any]) -> None:
        self._weights = _Weights(path)
        self._config = config
        self._model = helper.make_model(
            helper.make_graph([], "encoder", [], []),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME_OPERATORS, 1)],
            ir_version=9,
        )

    def serialize(self) -> bytes:
        state = self._normalize("tokens", "embeddings.LayerNorm")
        for number in range(self._config["num_hidden_layers"]):
            state = self._layer(state, f"encoder.layer.{number}")
        output = self._classify(state)
        graph, shape = self._model.graph, ["length", self._config["hidden_size"]]
        graph.input.append(helper.make_tensor_value_info("tokens", TensorProto.FLOAT, shape))
        graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        return bytes(self._model.SerializeToString())

    def _layer(self, state: str, name: str) -> str:
        attended = self._attend(state, f"{name}.attention.self")
        state = self._add_back(state, attended, f"{name}.attention.output")
        widened = self._node("Gelu", self._dense(state, f"{name}.intermediate.dense"))
        return self._add_back(state, widened, f"{name}.output")

    def _attend(self, state: str, name: str) -> str:
        width, heads = self._config["hidden_size"], self._config["num_attention_heads"]

        def by_head(part: str, order: list[int]) -> str:
            shape = self._constant(np.array([-1, heads, width // heads], dtype=np.int64))
            split = self._node("Reshape", self._dense(state, f"{name}.{part}"), shape)
            return self._node("Transpose", split, perm=order)

        scores = self._node("MatMul", by_head("query", [1, 0, 2]), by_head("key", [1, 2, 0]))
        scale = self._constant(np.array((width // heads) ** -0.5, dtype=np.float32))
        shares = self._node("Softmax", self._node("Mul", scores, scale))
        mixed = self._node("MatMul", shares, by_head("value", [1, 0, 2]))
        shape = self._constant(np.array([-1, width], dtype=np.int64))
        return self._node("Reshape", self._node("Transpose", mixed, perm=[1, 0, 2]), shape)

    def _classify(self, state: str) -> str:
        if "classifier.out_proj.weight" in self._weights:
            pooler, head = "classifier.dense", "classifier.out_proj"
        elif "classifier.weight" in self._weights:
            pooler, head = "pooler.dense", "classifier"
        else:
            return state
        first = self._node("Gather", state, self._constant(np.array([0], dtype=np.int64)))
        return self._dense(self._node("Tanh", self._dense(first, pooler)), head)

    def _add_back(self, state: str, change: str, name: str) -> str:
        total = self._node("Add", state, self._dense(change, f"{name}.dense"))
        return self._normalize(total, f"{name}.LayerNorm")

    def _dense(self, state: str, name: str) -> str:
        """A linear layer, with 8-bit weights that share a scale in blocks."""
        weight = self._weights[f"{name}.weight"]
        outputs, inputs = weight.shape
        blocks = weight.reshape(outputs, -1, math.gcd(inputs, BLOCK))
        scales = np.abs(blocks).max(axis=2, keepdims=True) / 127 + np.float32(1e-12)
        levels = (np.rint(blocks / scales) + 128).astype(np.uint8)
        product = self._node(
            "MatMulNBits",
            state,
            self._constant(levels),
            self._constant(scales.ravel()),
            domain=RUNTIME_OPERATORS,
            K=inputs,
            N=outputs,
            bits=8,
            block_size=blocks.shape[2],
            accuracy_level=4,
        )
        return self._node("Add", product, self._constant(self._weights[f"{name}.bias"]))

    def _normalize(self, state: str, name: str) -> str:
        epsilon = self._config["layer_norm_eps"]
        parts = [self._constant(self._weights[f"{name}.{part}"]) for part in ("weight", "bias")]
        return self._node("LayerNormalization", state, *parts, epsilon=epsilon)

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self._model.graph.initializer)}"
        self._model.graph.initializer.append(numpy_helper.from_array(value, name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"value{len(self._model.graph.node)}"
        self._model.graph.node.append(helper.make_node(operator, inputs, [name], **attributes))
        return name
