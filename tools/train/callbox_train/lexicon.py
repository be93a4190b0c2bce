"""Fits the tagger's lexical classifier: python -m callbox_train.lexicon --help"""

import argparse
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from appliance.domain.languages import fold, language_named
from appliance.extract.heads import CLASSES_FILE, Classes
from appliance.extract.lexicon import LEXICON_FILE, features
from callbox_train import public
from callbox_train.corpus import Call, Line, read_calls

FEATURES = 48_000
LEAST_TEXTS = 2
# Names and numbers say nothing about the emergency, and would be learnt by heart.
_INCIDENTAL = {"name", "person", "street", "cross", "num", "town", "phone", "other", "spell"}


def _text(lines: Iterable[Line], language: str) -> str:
    generic = language_named(language).street_words
    return " ".join(
        word
        for line in lines
        for chunk in line.chunks
        for word in chunk.words
        if not _INCIDENTAL & set(chunk.tags) or fold(word) in generic
    )


def _texts(calls: Sequence[Call]) -> list[tuple[Call, str]]:
    """The telling turns of each call, and the whole of a long one."""
    telling = [
        (call, _text([line for line in call.lines if line.tells] or call.lines, call.language))
        for call in calls
    ]
    return telling + [
        (call, _text(call.lines, call.language)) for call in calls if len(call.lines) > 5
    ]


def _fit(head: str, inputs: Any, columns: Sequence[list[bool | None]]) -> dict[str, NDArray[Any]]:
    """One classifier a column, on the texts for which its label is known."""
    models = []
    for column in columns:
        known = [row for row, label in enumerate(column) if label is not None]
        models.append(
            LinearSVC(C=0.5, random_state=0).fit(inputs[known], [column[at] for at in known])
        )
    weights = np.concatenate([model.coef_ for model in models]).T
    scale = np.abs(weights).max(axis=0) / 127
    return {
        f"{head}.weight": np.ascontiguousarray((weights / scale).round(), np.int8),
        f"{head}.scale": scale.astype(np.float32),
        f"{head}.bias": np.array([model.intercept_[0] for model in models], np.float32),
    }


def fit(
    calls: Sequence[Call], messages: Sequence[Call], classes: Classes
) -> dict[str, NDArray[Any]]:
    labelled, texts = zip(*_texts([*calls, *messages]), strict=True)
    own = [text for call, text in zip(labelled, texts, strict=True) if call.type]
    # The calls choose most of the features, or the far more numerous messages would.
    make = partial(TfidfVectorizer, analyzer=features, lowercase=False, min_df=LEAST_TEXTS)
    commonest = make(max_features=FEATURES).fit(own).vocabulary_
    keys = sorted({*commonest, *make(max_features=FEATURES // 4).fit(texts).vocabulary_})
    vectorizer = make(vocabulary=keys).fit(own)
    inputs = vectorizer.transform(texts)

    def one_of(attribute: str, names: Sequence[str]) -> list[list[bool | None]]:
        return [
            [getattr(call, attribute) == name if call.type else None for call in labelled]
            for name in names
        ]

    flags = [[call.flags.get(flag) for call in labelled] for flag in classes.flags]
    return {
        "keys": np.array(keys, np.uint32),
        "rarity": vectorizer.idf_.astype(np.float16),
        **_fit("types", inputs, one_of("type", classes.types)),
        **_fit("urgencies", inputs, one_of("urgency", classes.urgencies)),
        **_fit("flags", inputs, flags),
        **_fit("languages", inputs, one_of("language", classes.languages)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Adds the lexical classifier to a trained tagger.")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    parser.add_argument("--out", type=Path, required=True, help="as given to callbox_train.train")
    parser.add_argument("--corpus", type=Path, default=Path("tools/train/corpus/train"))
    options = parser.parse_args()
    classes = Classes.model_validate_json((options.out / CLASSES_FILE).read_bytes())
    tables = fit(read_calls(options.corpus), public.disaster_messages(options.data), classes)
    save_file(tables, options.out / LEXICON_FILE)


if __name__ == "__main__":
    main()
