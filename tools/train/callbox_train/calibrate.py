"""Weighs the encoder against the lexicon, so that confidences are probabilities."""

import argparse
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

import numpy as np

from appliance.domain.findings import Findings, Votes
from appliance.extract.heads import CALIBRATION_FILE, Blend, Calibration, sigmoid
from callbox_train.corpus import FLAGS, Call, read_calls
from callbox_train.understanding import VIEWS, Understanding

Readings = Sequence[list[Findings]]
_BLENDS = [
    Blend(encoder=encoder / 10, lexicon=lexicon / 2)
    for encoder, lexicon in product(range(3, 13), range(13))
]


def _read(model: Path, calls: Sequence[Call], blend: Blend) -> Readings:
    calibration = Calibration(types=blend, urgencies=blend, flags=blend)
    (model / CALIBRATION_FILE).write_text(calibration.model_dump_json())
    understanding = Understanding(model)
    views = (VIEWS["speakers"], VIEWS["bare"])
    return [understanding.read(view(call)) for view in views for call in calls]


def _types(findings: Findings) -> Votes:
    return sum((passage.types for passage in findings.passages), findings.hindsight)


def _urgencies(findings: Findings) -> Votes:
    return sum((passage.urgencies for passage in findings.passages), Votes())


def _best_for_votes(
    labels: Sequence[str | None],
    encoder: Readings,
    lexicon: Readings,
    pick: Callable[[Findings], Votes],
) -> Blend:
    totals = [
        (label, sum(map(pick, first), Votes()), sum(map(pick, second), Votes()))
        for label, first, second in zip(labels, encoder, lexicon, strict=True)
        if label
    ]

    def loss(blend: Blend) -> float:
        total = 0.0
        for label, one, other in totals:
            sums = {
                name: blend.encoder * one.sums[name] + blend.lexicon * other.sums[name]
                for name in one.sums
            }
            total -= np.log(Votes(one.weight, sums).probabilities()[label])
        return total

    return min(_BLENDS, key=loss)


def _best_for_flags(calls: Sequence[Call], encoder: Readings, lexicon: Readings) -> Blend:
    def logits(turns: list[Findings]) -> np.ndarray:
        passages = (passage for turn in turns for passage in turn.passages)
        values = np.array([list(each.flags.values()) for each in passages]).clip(1e-6, 1 - 1e-6)
        return np.asarray(np.log(values / (1 - values)))

    pairs = [(logits(one), logits(other)) for one, other in zip(encoder, lexicon, strict=True)]
    wanted = np.array([[call.flags[flag] for flag in FLAGS] for call in calls])

    def loss(blend: Blend) -> float:
        peaks = sigmoid(np.array([blend.mix(one, other).max(axis=0) for one, other in pairs]))
        return float(-np.log(np.where(wanted, peaks, 1 - peaks).clip(1e-6)).sum())

    return min(_BLENDS, key=loss)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the built tagger's folder, which is updated")
    parser.add_argument("--out", type=Path, required=True, help="as given to callbox_train.train")
    parser.add_argument("--corpus", type=Path, default=Path("tools/train/corpus/tune"))
    options = parser.parse_args()
    calls = read_calls(options.corpus)
    parts = (
        _read(options.model, calls, Blend(encoder=1, lexicon=0)),
        _read(options.model, calls, Blend(encoder=0, lexicon=1)),
    )
    calls *= 2  # once for each view
    calibration = Calibration(
        types=_best_for_votes([call.type for call in calls], *parts, _types),
        urgencies=_best_for_votes([call.urgency for call in calls], *parts, _urgencies),
        flags=_best_for_flags(calls, *parts),
    )
    for folder in (options.model, options.out):
        (folder / CALIBRATION_FILE).write_text(calibration.model_dump_json(indent=1) + "\n")
    print(calibration)


if __name__ == "__main__":
    main()
