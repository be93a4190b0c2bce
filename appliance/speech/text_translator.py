"""Translation by a CTranslate2 text model that the site supplies, such as OPUS-MT or NLLB."""

from collections.abc import Sequence
from pathlib import Path

import ctranslate2
from sentencepiece import SentencePieceProcessor

from appliance.config import Translation
from appliance.domain.errors import CallboxError
from appliance.runtime.compute import Compute
from appliance.speech.recognizer import Original

# Source and target word-piece models, as OPUS-MT, NLLB, M2M-100 and T5 name them.
_PIECES = (
    ("source.spm", "target.spm"),
    ("sentencepiece.bpe.model", "sentencepiece.bpe.model"),
    ("spiece.model", "spiece.model"),
)
_MOST_PIECES = 200  # these models are trained on sentences, so longer text goes in parts


class TextTranslator:
    def __init__(self, folder: Path, settings: Translation, compute: Compute) -> None:
        names = next((pair for pair in _PIECES if (folder / pair[0]).is_file()), _PIECES[0])
        try:
            self._source, self._target = (
                SentencePieceProcessor(model_file=str(folder / name)) for name in names
            )
            self._model = ctranslate2.Translator(
                str(folder), device=compute.device, intra_threads=compute.threads
            )
        except (OSError, RuntimeError, ValueError) as error:
            raise CallboxError(
                f"translation.model: cannot load {folder}. It needs the output of "
                "ct2-transformers-converter, with source.spm and target.spm, "
                "sentencepiece.bpe.model or spiece.model copied in."
            ) from error
        self.device = self._model.device
        self._source_tags = settings.source_tags
        self._prefix = [settings.target_tag] if settings.target_tag else []

    def translate(self, originals: Sequence[Original]) -> list[str | None]:
        return [self._translate(original) for original in originals]

    def _translate(self, original: Original) -> str | None:
        if self._source_tags and original.language not in self._source_tags:
            return None
        tag = [self._source_tags[original.language]] if self._source_tags else []
        pieces = self._source.encode(original.text, out_type=str)
        parts = [
            [*tag, *pieces[first : first + _MOST_PIECES], "</s>"]
            for first in range(0, len(pieces), _MOST_PIECES)
        ]
        results = self._model.translate_batch(
            parts, [self._prefix] * len(parts), beam_size=1, max_decoding_length=2 * _MOST_PIECES
        )
        english = (self._target.decode(each.hypotheses[0][len(self._prefix) :]) for each in results)
        return " ".join(english) or None
