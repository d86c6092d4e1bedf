"""Writes a Llama's forward pass as an ONNX graph, for one prompt after its cached prefix.

In: `tokens`, their `positions`, the `candidates`, and for each layer N the prefix's `keys.N` and
`values.N`, each [1, key heads, tokens, size]. Out: the candidates' `logits` at the last position,
and the new tokens' `span`, which is [layers, key heads and then value heads, tokens, size].
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from tallgrass.protocol.errors import InputError
from tallgrass.system.files import atomic_write
from tallgrass_server.engines.onnx.file import GRAPH, WEIGHTS, fingerprint, weights_header
from tallgrass_server.models.folder import read_object

_FLOAT, _INTEGER = TensorProto.FLOAT, TensorProto.INT64
_STORED = {"F16": TensorProto.FLOAT16, "BF16": TensorProto.BFLOAT16, "F32": _FLOAT}
_CONTRIB = "com.microsoft"
_OPSETS, _IR_VERSION = {"": 23, _CONTRIB: 1}, 11


def export(folder: Path) -> None:
    """Write the folder's ONNX file, from its config.json and the header of its weights."""
    config = read_object(folder / "config.json")
    rotation = config.get("rope_parameters", {}).get("rope_type")
    if (config["model_type"], config.get("hidden_act"), rotation) != ("llama", "silu", "default"):
        raise InputError(f"{folder} holds no plain Llama, so it cannot be written as ONNX")
    model = helper.make_model(
        _Llama(config, weights_header(folder)).graph(),
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        producer_name="tallgrass",
        producer_version=fingerprint(folder),
    )
    with atomic_write(folder / GRAPH) as file:
        file.write(model.SerializeToString())


class _Builder:
    """A graph's nodes and tensors so far. Each method adds one, and gives its name."""

    def __init__(self, header: bytes) -> None:
        self.stored, self._data_start = json.loads(header[8:]), len(header)
        self.nodes: list[NodeProto] = []
        self.tensors: dict[str, TensorProto] = {}

    def node(self, kind: str, *inputs: str, outputs: int = 1, name: str = "", **more: Any) -> str:
        name = name or f"{kind}.{len(self.nodes)}"
        unused = (f"{name}.{number}" for number in range(1, outputs))
        self.nodes.append(helper.make_node(kind, inputs, [name, *unused], **more))
        return name

    def constant(self, values: Any, dtype: Any = np.int64) -> str:
        name = f"constant.{len(self.tensors)}"
        self.tensors[name] = numpy_helper.from_array(np.array(values, dtype), name)
        return name

    def weight(self, name: str, rows: str = "") -> str:
        """A stored tensor, or some of its rows, in float32."""
        entry = self.stored[name]
        start, stop = entry["data_offsets"]
        self.tensors[name] = tensor = TensorProto(
            name=name,
            dims=entry["shape"],
            data_type=_STORED[entry["dtype"]],
            data_location=TensorProto.EXTERNAL,
        )
        place = {"location": WEIGHTS, "offset": self._data_start + start, "length": stop - start}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        return self.node("Cast", self.node("Gather", name, rows) if rows else name, to=_FLOAT)


class _Llama(_Builder):
    """Builds the graph. Hidden states are [1, tokens, width]."""

    def __init__(self, config: dict[str, Any], header: bytes) -> None:
        super().__init__(header)
        self._config, self._size = config, config["head_dim"]
        self._heads, self._key_heads = config["num_attention_heads"], config["num_key_value_heads"]

    def graph(self) -> Any:
        node, layers = self.node, range(self._config["num_hidden_layers"])
        embeddings = "model.embed_tokens.weight"
        hidden = node("Unsqueeze", self.weight(embeddings, "tokens"), self.constant([0]))
        turns, span = self._turns(), []
        for depth in layers:
            layer, past = f"model.layers.{depth}", (f"keys.{depth}", f"values.{depth}")
            normed = self._norm(hidden, f"{layer}.input_layernorm")
            keys = self._linear(normed, f"{layer}.self_attn.k_proj")
            keys = self._turn(keys, turns, self._key_heads)
            values = self._linear(normed, f"{layer}.self_attn.v_proj")
            span += [self._by_head(keys), self._by_head(values)]
            if depth == layers[-1]:
                # No layer is left to read the other positions.
                hidden, normed, *turns = map(self._last, (hidden, normed, *turns))
            queries = self._linear(normed, f"{layer}.self_attn.q_proj")
            queries = self._turn(queries, turns, self._heads)
            if depth == layers[-1]:
                found = self._attend_once(queries, *span[-2:], *past)
            else:
                found = self._attend(queries, keys, values, *past)
            hidden = node("Add", hidden, self._linear(found, f"{layer}.self_attn.o_proj"))
            hidden = node("Add", hidden, self._mlp(hidden, layer))
        head = embeddings if self._config["tie_word_embeddings"] else "lm_head.weight"
        state = self._reshape(self._norm(hidden, "model.norm"), -1)
        node("MatMul", self.weight(head, "candidates"), state, name="logits")
        by_layer = self.constant([len(layers), 2 * self._key_heads, -1, self._size])
        node("Reshape", node("Concat", *span, axis=1), by_layer, name="span")

        value, prefix = helper.make_tensor_value_info, [1, self._key_heads, "cached", self._size]
        inputs = [
            value("tokens", _INTEGER, ["new"]),
            value("positions", _INTEGER, ["new"]),
            value("candidates", _INTEGER, ["options"]),
            *(value(f"{part}.{n}", _FLOAT, prefix) for n in layers for part in ("keys", "values")),
        ]
        outputs = [
            value("logits", _FLOAT, ["options"]),
            value("span", _FLOAT, [len(layers), 2 * self._key_heads, "new", self._size]),
        ]
        return helper.make_graph(self.nodes, "llama", inputs, outputs, [*self.tensors.values()])

    def _turns(self) -> list[str]:
        """The cosines and sines of the rotary embeddings, rounded where transformers rounds."""
        theta, size = self._config["rope_parameters"]["rope_theta"], self._size
        periods = np.array([theta ** (index / size) for index in range(0, size, 2)], np.float32)
        positions = self._reshape(self.node("Cast", "positions", to=_FLOAT), 1, -1, 1)
        angles = self.node("Mul", positions, self.constant(1 / periods, np.float32))
        return [self.node("Cos", angles), self.node("Sin", angles)]

    def _turn(self, x: str, turns: list[str], heads: int) -> str:
        return self.node("RotaryEmbedding", x, *turns, num_heads=heads)

    def _attend(self, queries: str, keys: str, values: str, *past: str) -> str:
        """Causal attention of the new tokens, by ONNX Runtime's own kernel."""
        node, positions = self.node, self.node("Cast", "positions", to=TensorProto.INT32)
        last = node("Gather", positions, self.constant([-1]))
        total = node("Add", node("Squeeze", last), self.constant(1, np.int32))
        inputs = queries, keys, values, *past, last, total
        heads: dict[str, Any] = {"num_heads": self._heads, "kv_num_heads": self._key_heads}
        return node("GroupQueryAttention", *inputs, outputs=3, domain=_CONTRIB, **heads)

    def _attend_once(self, query: str, keys: str, values: str, *past: str) -> str:
        """The last token's attention. The heads that share a key head are rows of one product."""
        node = self.node
        keys = node("Concat", past[0], keys, axis=2)
        values = node("Concat", past[1], values, axis=2)
        rows = self._reshape(query, 1, self._key_heads, -1, self._size)
        scores = node("MatMul", rows, node("Transpose", keys, perm=[0, 1, 3, 2]))
        weights = node("Softmax", node("Mul", scores, self.constant(self._size**-0.5, np.float32)))
        return self._reshape(node("MatMul", weights, values), 1, 1, -1)

    def _mlp(self, hidden: str, layer: str) -> str:
        node, normed = self.node, self._norm(hidden, f"{layer}.post_attention_layernorm")
        gate, up = (self._linear(normed, f"{layer}.mlp.{name}_proj") for name in ("gate", "up"))
        gated = node("Mul", node("Mul", gate, node("Sigmoid", gate)), up)
        return self._linear(gated, f"{layer}.mlp.down_proj")

    def _linear(self, x: str, name: str) -> str:
        product = self.node("MatMul", x, self.node("Transpose", self.weight(f"{name}.weight")))
        if f"{name}.bias" not in self.stored:
            return product
        return self.node("Add", product, self.weight(f"{name}.bias"))

    def _norm(self, x: str, name: str) -> str:
        epsilon = self._config["rms_norm_eps"]
        return self.node("RMSNormalization", x, self.weight(f"{name}.weight"), epsilon=epsilon)

    def _by_head(self, x: str) -> str:
        heads = self._reshape(x, 1, -1, self._key_heads, self._size)
        return self.node("Transpose", heads, perm=[0, 2, 1, 3])

    def _last(self, x: str) -> str:
        return self.node("Gather", x, self.constant([-1]), axis=1)

    def _reshape(self, x: str, *shape: int) -> str:
        return self.node("Reshape", x, self.constant(shape))
