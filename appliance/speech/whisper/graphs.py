"""Runs the short engine's two ONNX graphs.

Whisper was trained on 30 s windows and loops when the padding is left off. So the padding is
stored instead of computed: for each attention head, a few keys and values that stand for all of
it, each weighted by how many padded positions it replaces.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from appliance.runtime.compute import Compute, onnx_session
from appliance.speech.whisper.features import Floats

_Ints = NDArray[np.int64]
_HIDDEN = np.float32(-1e9)


@dataclass(frozen=True, slots=True)
class Encoded:
    """What the decoder attends to for one utterance, by layer."""

    keys: Sequence[Floats]  # heads, 64, positions
    values: Sequence[Floats]  # heads, positions, 64
    padding_weights: Floats  # layers, heads, stored keys

    @property
    def positions(self) -> int:
        return int(self.values[0].shape[1])


class Graphs:
    def __init__(self, folder: Path, compute: Compute) -> None:
        self._encoder = onnx_session(folder / "encoder.onnx", compute.threads)
        self.decoder = onnx_session(folder / "decoder.onnx", compute.threads)
        with np.load(folder / "padding.npz") as stored:
            self.padding_keys: Floats = stored["decoder_keys"]
            self.padding_values: Floats = stored["decoder_values"]
            self._encoder_members = stored["encoder_members"]
            self._decoder_members = stored["decoder_members"]

    def encode(self, features: Floats) -> Encoded:
        positions = features.shape[1] // 2
        weights = _log_counts(self._encoder_members, positions).transpose(0, 2, 1)[..., None]
        outputs = self._encoder.run(None, {"features": features[None], "padding_weights": weights})
        return Encoded(outputs[::2], outputs[1::2], _log_counts(self._decoder_members, positions))


def _log_counts(members: NDArray[np.uint8], first: int) -> Floats:
    """How many padded positions, from `first` on, each stored key stands for."""
    layers, heads, _ = members.shape
    keys = int(members.max()) + 1
    slots = members[:, :, first:] + keys * np.arange(layers * heads).reshape(layers, heads, 1)
    counts = np.bincount(slots.ravel(), minlength=layers * heads * keys)
    return np.asarray(np.log(counts + 1e-12), np.float32).reshape(layers, heads, keys)


class Decoding:
    """Several utterances packed end to end and kept apart by masks, so that none is padded."""

    def __init__(self, graphs: Graphs, encoded: Sequence[Encoded]) -> None:
        self._graphs = graphs
        self._encoded = encoded
        self._weights = np.stack([each.padding_weights for each in encoded], axis=2)
        layers, heads, size, _ = graphs.padding_keys.shape
        self._past = [np.zeros((heads, 0, size), np.float32)] * (2 * layers)
        self._names = [f"past_{kind}{n}" for n in range(layers) for kind in ("keys", "values")]
        self._past_owners = np.zeros(0, np.int64)
        self._past_places = np.zeros(0, np.int64)
        self._pack(range(len(encoded)))

    def step(
        self, feeds: dict[int, Sequence[int]], wanted: dict[int, Sequence[int]]
    ) -> dict[int, tuple[Floats, Floats]]:
        """Appends tokens to utterances; one that is left out is finished.

        Returns, after each wanted token, the next token's log-probabilities and the attention
        of the alignment heads.
        """
        if 2 * sum(self._encoded[owner].positions for owner in feeds) < len(self._audio_owners):
            self._pack(list(feeds))
        owners = np.repeat(list(feeds), [len(tokens) for tokens in feeds.values()])
        places = np.concatenate([self._length(o) + np.arange(len(t)) for o, t in feeds.items()])
        rows = [np.searchsorted(owners, owner) + np.asarray(wanted[owner]) for owner in feeds]
        self._past_owners = np.append(self._past_owners, owners)
        self._past_places = np.append(self._past_places, places)
        visible = (self._past_owners == owners[:, None]) & (self._past_places <= places[:, None])
        tokens = np.concatenate(list(feeds.values()))
        scores, attention = self._run(tokens, places, owners, visible, np.concatenate(rows))
        results, row = {}, 0
        for owner in feeds:
            mine = slice(row, row := row + len(wanted[owner]))
            first = int(np.searchsorted(self._audio_owners, owner))
            audio = slice(first, first + self._encoded[owner].positions)
            results[owner] = scores[mine], attention[mine, :, audio]
        return results

    def branch(self, tokens: Sequence[int], lineages: Sequence[Sequence[int]]) -> Floats:
        """For a beam search over one utterance: each token follows its own earlier ones.

        A lineage numbers those in the order that they were fed. Returns log-probabilities.
        """
        fed, rows = self._past[0].shape[1], np.arange(len(tokens))
        visible = np.zeros((len(tokens), fed + len(tokens)), bool)
        for row, lineage in enumerate(lineages):
            visible[row, [*lineage, fed + row]] = True
        places = np.array([len(lineage) for lineage in lineages])
        return self._run(np.array(tokens), places, 0 * rows, visible, rows)[0]

    def rewind(self, owner: int, length: int) -> None:
        """Forgets all but an utterance's first tokens."""
        forgotten = (self._past_owners == owner) & (self._past_places >= length)
        if forgotten.any():
            self._keep(~forgotten)

    def _run(
        self, tokens: _Ints, places: _Ints, owners: _Ints, visible: NDArray[np.bool_], wanted: _Ints
    ) -> tuple[Floats, Floats]:
        inputs = {
            "tokens": tokens,
            "places": places,
            "wanted": wanted,
            "token_mask": ~visible * _HIDDEN,
            "audio_mask": (self._audio_owners != owners[:, None]) * _HIDDEN,
            "padding_weights": self._weights[:, :, owners],
            **self._audio,
            **dict(zip(self._names, self._past, strict=True)),
        }
        scores, attention, *self._past = self._graphs.decoder.run(None, inputs)
        return scores, attention

    def _length(self, owner: int) -> int:
        return int(np.count_nonzero(self._past_owners == owner))

    def _pack(self, owners: Sequence[int]) -> None:
        kept = [self._encoded[owner] for owner in owners]
        self._audio_owners = np.repeat(owners, [each.positions for each in kept])
        self._audio = {}
        padding = zip(self._graphs.padding_keys, self._graphs.padding_values, strict=True)
        for n, (keys, values) in enumerate(padding):
            self._audio[f"keys{n}"] = np.concatenate([*(e.keys[n] for e in kept), keys], 2)
            self._audio[f"values{n}"] = np.concatenate([*(e.values[n] for e in kept), values], 1)
        self._keep(np.isin(self._past_owners, owners))

    def _keep(self, tokens: NDArray[np.bool_]) -> None:
        live = np.flatnonzero(tokens)
        self._past = [past.take(live, axis=1) for past in self._past]
        self._past_owners, self._past_places = self._past_owners[live], self._past_places[live]
