"""Writes the short engine's encoder and decoder; appliance.speech.whisper.graphs runs them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from appliance.speech.whisper.features import Floats
from callbox_quantize.onnx_graph import Graph
from callbox_quantize.whisper_calibration import HEAD_SIZE, Calibration

Weights = Mapping[str, Floats]


class _Whisper(Graph):
    """Activations are rows by width; attention splits them into heads by rows by 64."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.weights = weights
        self.width = len(weights["encoder.layer_norm.weight"])

    def layers(self, stack: str) -> list[str]:
        size = sum(name.startswith(stack) and name.endswith("fc1.bias") for name in self.weights)
        return [f"{stack}.layers.{n}" for n in range(size)]

    def affine(self, name: str) -> tuple[Floats, Floats]:
        weight = self.weights[f"{name}.weight"]
        bias = self.weights.get(f"{name}.bias", np.zeros(len(weight), np.float32))
        scale = np.float32(HEAD_SIZE**-0.5 if name.endswith("q_proj") else 1)
        return weight * scale, bias * scale

    def norm(self, x: str, name: str, divisor: Floats | float = 1.0) -> str:
        weight, bias = self.affine(name)
        return self.node("LayerNormalization", x, weight / divisor, bias / divisor)

    def heads(self, x: str, order: Sequence[int] = (1, 0, 2)) -> str:
        return self.node("Transpose", self.node("Reshape", x, [0, -1, HEAD_SIZE]), perm=order)


class _Encoder(_Whisper):
    def __init__(self, weights: Weights, calibration: Calibration) -> None:
        super().__init__(weights)
        self._calibration = calibration

    def write(self, path: Path) -> None:
        x = self._embed(self.input("features", 3))
        padding_weights = self.input("padding_weights", 4)
        for n, layer in enumerate(self.layers("encoder")):
            mixed = self._attend(x, layer, n, self.node("Gather", padding_weights, n))
            x = self.node("Add", x, self._linear(mixed, f"{layer}.self_attn.out_proj"))
            (wide,) = self._normed(x, f"{layer}.final_layer_norm", [f"{layer}.fc1"])
            x = self.node("Add", x, self._narrow(self.node("Gelu", wide), f"{layer}.fc2"))
        names = [f"{name}.encoder_attn.{k}_proj" for name in self.layers("decoder") for k in "kv"]
        outputs = [
            self.heads(projected, (1, 0, 2) if index % 2 else (1, 2, 0))
            for index, projected in enumerate(self._normed(x, "encoder.layer_norm", names))
        ]
        self.save(path, outputs)

    def _attend(self, x: str, layer: str, n: int, padding_weights: str) -> str:
        """The fused kernel is fast only without a mask, so the padding's weights ride in a 65th
        channel of each head: 1 in every query, 0 in the audio's keys."""
        heads = self.width // HEAD_SIZE

        def widened(array: Floats, fill: float) -> Floats:
            return np.insert(array, range(HEAD_SIZE, self.width + 1, HEAD_SIZE), fill, axis=0)

        names = [f"{layer}.self_attn.{kind}_proj" for kind in "qkv"]
        smoothing = self._smoothing(names)
        x = self.norm(x, f"{layer}.self_attn_layer_norm", smoothing)
        (wq, bq), (wk, bk), (wv, bv) = map(self.affine, names)
        q = self.linear_per_tensor(x, widened(wq * smoothing, 0), widened(bq, 1))
        k = self.linear_per_tensor(x, widened(wk * smoothing, 0), widened(bk, 0))
        v = self.linear_per_tensor(x, wv * smoothing, bv)
        padding = self._calibration.encoder
        stored = self.node("Concat", padding.keys[n].transpose(2, 0, 1), padding_weights, axis=2)
        k = self.node("Concat", k, self.node("Flatten", stored), axis=0)
        values = padding.values[n].transpose(1, 0, 2).reshape(-1, self.width)
        v = self.node("Concat", v, values, axis=0)
        batched = [self.node("Unsqueeze", each, [0]) for each in (q, k, v)]
        mixed = self.node("MultiHeadAttention", *batched, num_heads=heads, scale=1.0)
        return self.node("Squeeze", mixed, [0])

    def _embed(self, x: str) -> str:
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            convolved = self.node("Conv", x, *self.affine(name), pads=(1, 1), strides=(stride,))
            x = self.node("Gelu", convolved)
        x = self.node("Transpose", self.node("Squeeze", x, [0]))
        places = self.weights["encoder.embed_positions.weight"]
        return self.node("Add", x, self.node("Slice", places, [0], self.node("Shape", x, end=1)))

    def _smoothing(self, names: Sequence[str]) -> Floats:
        """SmoothQuant: moves outlying input channels into the weights, which bear them better."""
        weight_peaks = np.max([np.abs(self.weights[f"{n}.weight"]).max(axis=0) for n in names], 0)
        input_peaks = self._calibration.input_peaks[names[0]]
        # A channel that calibration left quiet may not stay so.
        input_peaks = np.maximum(input_peaks, np.median(input_peaks))
        smoothing: Floats = np.sqrt(input_peaks / (weight_peaks + 1e-4))
        return smoothing

    def _normed(self, x: str, norm: str, names: Sequence[str]) -> list[str]:
        smoothing = self._smoothing(names)
        x = self.norm(x, norm, smoothing)
        return [self.linear_per_tensor(x, w * smoothing, b) for w, b in map(self.affine, names)]

    def _linear(self, x: str, name: str) -> str:
        smoothing = self._smoothing([name])
        weight, bias = self.affine(name)
        return self.linear_per_tensor(self.node("Mul", x, 1 / smoothing), weight * smoothing, bias)

    def _narrow(self, x: str, name: str) -> str:
        """A few positions are vastly larger than the rest here, so each is scaled by itself."""
        smoothing = self._smoothing([name])
        weight, bias = self.affine(name)
        x = self.node("Mul", x, 1 / smoothing)
        peaks = self.node("Add", self.node("ReduceMax", self.node("Abs", x), [1]), np.float32(1e-6))
        scaled = self.linear_per_tensor(self.node("Div", x, peaks), weight * smoothing, 0 * bias)
        return self.node("Add", self.node("Mul", scaled, peaks), bias)


class _Decoder(_Whisper):
    def write(self, path: Path, alignment_heads: Sequence[Sequence[int]]) -> None:
        x = self._embed(self.input("tokens", 1, np.int64), self.input("places", 1, np.int64))
        wanted = self.input("wanted", 1, np.int64)
        token_mask = self.input("token_mask", 2)
        every_head = [self.width // HEAD_SIZE, 1, 1]
        audio_mask = self.node("Expand", self.input("audio_mask", 2), every_head)
        padding_weights = self.input("padding_weights", 4)
        present, aligning = [], []
        for n, layer in enumerate(self.layers("decoder")):
            normed = self.norm(x, f"{layer}.self_attn_layer_norm")
            q, k, v = (self._linear(normed, f"{layer}.self_attn.{kind}_proj") for kind in "qkv")
            keys = self.node("Concat", self.input(f"past_keys{n}", 3), self.heads(k), axis=1)
            values = self.node("Concat", self.input(f"past_values{n}", 3), self.heads(v), axis=1)
            present += [keys, values]
            attention = self._attention(q, self.node("Transpose", keys, perm=(0, 2, 1)), token_mask)
            mixed = self._mix(attention, values)
            x = self.node("Add", x, self._linear(mixed, f"{layer}.self_attn.out_proj"))

            normed = self.norm(x, f"{layer}.encoder_attn_layer_norm")
            q = self._linear(normed, f"{layer}.encoder_attn.q_proj")
            mask = self.node("Concat", audio_mask, self.node("Gather", padding_weights, n), axis=2)
            attention = self._attention(q, self.input(f"keys{n}", 3), mask)
            if chosen := [head for at, head in alignment_heads if at == n]:
                aligning.append(self.node("Gather", attention, chosen))
            mixed = self._mix(attention, self.input(f"values{n}", 3))
            x = self.node("Add", x, self._linear(mixed, f"{layer}.encoder_attn.out_proj"))

            wide = self._linear(self.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1")
            x = self.node("Add", x, self._linear(self.node("Gelu", wide), f"{layer}.fc2"))
        x = self.norm(self.node("Gather", x, wanted), "decoder.layer_norm")
        scores = self.node("LogSoftmax", self._linear(x, "decoder.embed_tokens"))
        by_token = self.node("Transpose", self.node("Concat", *aligning, axis=0), perm=(1, 0, 2))
        self.save(path, [scores, self.node("Gather", by_token, wanted), *present])

    def _attention(self, queries: str, keys: str, mask: str) -> str:
        scores = self.node("MatMul", self.heads(queries), keys)
        return self.node("Softmax", self.node("Add", scores, mask))

    def _mix(self, attention: str, values: str) -> str:
        mixed = self.node("Transpose", self.node("MatMul", attention, values), perm=(1, 0, 2))
        return self.node("Reshape", mixed, [0, -1])

    def _embed(self, tokens: str, places: str) -> str:
        table = self.weights["decoder.embed_tokens.weight"].astype(np.float16)
        x = self.node("Cast", self.node("Gather", table, tokens), to=1)
        return self.node(
            "Add", x, self.node("Gather", self.weights["decoder.embed_positions.weight"], places)
        )

    def _linear(self, x: str, name: str) -> str:
        return self.linear_per_row(x, *self.affine(name))


def write_graphs(
    weights: Weights, calibration: Calibration, alignment_heads: Sequence[Sequence[int]], out: Path
) -> None:
    _Encoder(weights, calibration).write(out / "encoder.onnx")
    _Decoder(weights).write(out / "decoder.onnx", alignment_heads)
    np.savez(
        out / "padding.npz",
        encoder_members=calibration.encoder.members,
        decoder_members=calibration.decoder.members,
        decoder_keys=calibration.decoder.keys,
        decoder_values=calibration.decoder.values,
    )
