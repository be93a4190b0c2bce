"""Takes over a sherpa-onnx transducer, which is published already quantized."""

import shutil
from pathlib import Path

import sentencepiece

from appliance.domain.errors import CallboxError
from appliance.runtime.compute import Compute
from appliance.runtime.recipes import Recipe
from appliance.speech.transducer import FILES, PIECES, try_apart


def build(source: Path, out: Path, recipe: Recipe) -> dict[str, float]:
    # A site's own model may use the plain names.
    for published, name in zip(recipe.files, (*FILES, "bpe.model"), strict=True):
        found = [path for path in (source / published, source / name) if path.is_file()]
        if not found:
            raise CallboxError(f"{source} has neither {published} nor {name}. Add one.")
        shutil.copyfile(found[0], out / name)
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(out / "bpe.model"))
    lines = (f"{pieces.id_to_piece(n)}\t{pieces.get_score(n)}\n" for n in range(len(pieces)))
    (out / PIECES).write_text("".join(lines), "utf-8")
    try_apart(out, Compute(), ())
    return {}
