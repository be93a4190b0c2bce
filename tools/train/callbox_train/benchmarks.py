"""The tagger beside baselines on public test sets: python -m callbox_train.benchmarks --help"""

import argparse
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from transformers import AutoModel, AutoTokenizer, pipeline

from appliance.domain.languages import fold
from callbox_train import public
from callbox_train.corpus import SITUATIONS, Call, read_calls
from callbox_train.noise import strip_punctuation, words_of
from callbox_train.understanding import Understanding

OFF_THE_SHELF_NER = "dslim/bert-base-NER"
Found = set[tuple[int, str, str]]  # the text's number, a class, and the words if it is a span
Finder = Callable[[Call], list[tuple[str, str]]]  # the class and words of each span
_KINDS = {**dict.fromkeys(public.PERSON, "PER"), **dict.fromkeys(public.PLACE, "LOC")}
_SITUATION_NAMES = {
    "med": "medical care", "search": "search and rescue", "evac": "evacuation",
    "shelter": "shelter", "food": "food supply", "water": "water supply",
    "utils": "utilities, energy or sanitation", "infra": "damaged infrastructure",
    "crimeviolence": "crime and violence", "terrorism": "terrorism",
    "regimechange": "regime change",
}  # fmt: skip


def micro_f1(found: Found, wanted: Found) -> str:
    return f"{2 * len(found & wanted) / (len(found) + len(wanted)):.3f}"


def _texts(calls: Sequence[Call]) -> list[str]:
    return [" ".join(line.text for line in call.lines) for call in calls]


def _tfidf_situations(train: Sequence[Call], texts: Sequence[str]) -> Found:
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    inputs, tested = vectorizer.fit_transform(_texts(train)), vectorizer.transform(texts)
    found: Found = set()
    for kind in SITUATIONS:
        known = [row for row, call in enumerate(train) if kind in call.flags]
        model = LogisticRegression(C=4, class_weight="balanced", solver="liblinear")
        model.fit(inputs[known], [train[row].flags[kind] for row in known])
        found |= {(int(row), kind, "") for row in model.predict(tested).nonzero()[0]}
    return found


def _similarity_situations(base: Path, texts: Sequence[str], wanted: Found) -> Found:
    """The untrained encoder's nearest label, above the cosine that suits the test set best."""
    tokenizer = AutoTokenizer.from_pretrained(base)
    model = AutoModel.from_pretrained(base).requires_grad_(False)

    def embed(text: str) -> Any:
        vector = model(**tokenizer(text, return_tensors="pt", truncation=True))[0][0].mean(0)
        return vector / vector.norm()

    labels = {kind: embed(name) for kind, name in _SITUATION_NAMES.items()}
    nearest = [
        max((float(vector @ label), kind) for kind, label in labels.items())
        for vector in map(embed, texts)
    ]
    options = (
        {(row, kind, "") for row, (cosine, kind) in enumerate(nearest) if cosine > least / 20}
        for least in range(12)
    )
    return max(options, key=lambda found: micro_f1(found, wanted))


def situations(understanding: Understanding, options: argparse.Namespace) -> dict[str, str]:
    calls = public.situations(options.data, "dev")
    texts = _texts(calls)
    wanted = {
        (row, kind, "") for row, call in enumerate(calls) for kind in SITUATIONS if call.flags[kind]
    }
    ours = {
        (row, frame.type, "")
        for row, text in enumerate(texts)
        for frame in understanding.assess([("caller", text)]).situations
    }
    scores = {"tagger": micro_f1(ours, wanted)}
    if options.base:
        train = [*read_calls(options.corpus), *public.disaster_messages(options.data)]
        scores["TF-IDF"] = micro_f1(_tfidf_situations(train, texts), wanted)
        scores["label similarity"] = micro_f1(
            _similarity_situations(options.base, texts, wanted), wanted
        )
    return scores


def _spans(calls: Sequence[Call], find: Finder) -> Found:
    return {
        (row, kind, fold(strip_punctuation(words)))
        for row, call in enumerate(calls)
        for kind, words in find(call)
        if kind in ("PER", "LOC")
    }


def _word_classifier(train: Sequence[Call]) -> Finder:
    """TF-IDF over each word and its neighbours."""

    def described(call: Call) -> list[dict[str, str]]:
        words = ["", "", *call.lines[0].text.split(), "", ""]
        return [
            {str(offset): words[at + offset] for offset in range(-2, 3)} | {"end": words[at][-3:]}
            for at in range(2, len(words) - 2)
        ]

    model = make_pipeline(DictVectorizer(), TfidfTransformer(), LinearSVC(random_state=0))
    kinds = [_KINDS[word.tags[0]] if word.tags else "" for call in train for word in words_of(call)]
    model.fit([word for call in train for word in described(call)], kinds)

    def find(call: Call) -> list[tuple[str, str]]:
        labelled = zip(model.predict(described(call)), call.lines[0].text.split(), strict=True)
        runs = groupby(labelled, key=lambda pair: str(pair[0]))
        return [(kind, " ".join(word for _, word in run)) for kind, run in runs]

    return find


def massive(understanding: Understanding, options: argparse.Namespace, code: str) -> dict[str, str]:
    """People and places, to the exact word."""
    calls = public.massive(options.data, code, "test")
    wanted = _spans(
        calls,
        lambda call: [
            (_KINDS[c.tags[0]], " ".join(c.words)) for c in call.lines[0].chunks if c.tags
        ],
    )

    def ours(call: Call) -> list[tuple[str, str]]:
        passages = understanding.read([("caller", call.lines[0].text)])[0].passages
        return [(_KINDS.get(s.tag, ""), s.evidence.quote) for each in passages for s in each.spans]

    finders: dict[str, Finder] = {"tagger": ours}
    if options.base:
        finders["TF-IDF"] = _word_classifier(public.massive(options.data, code, "train"))
    if options.base and code == "en":  # it knows no other language
        ner = pipeline("token-classification", OFF_THE_SHELF_NER, aggregation_strategy="first")
        finders[OFF_THE_SHELF_NER] = lambda call: [
            (each["entity_group"], each["word"]) for each in ner(call.lines[0].text)
        ]
    return {name: micro_f1(_spans(calls, find), wanted) for name, find in finders.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description="Scores a built tagger on public test sets.")
    parser.add_argument("model", type=Path, help="the built tagger's folder")
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    parser.add_argument("--base", type=Path, help="the untrained encoder; adds the baselines")
    parser.add_argument("--corpus", type=Path, default=Path("tools/train/corpus/train"))
    options = parser.parse_args()
    understanding = Understanding(options.model)
    print("situations dev", situations(understanding, options), flush=True)
    for code in public.MASSIVE_LANGUAGES:
        print(f"MASSIVE test {code}", massive(understanding, options, code), flush=True)


if __name__ == "__main__":
    main()
