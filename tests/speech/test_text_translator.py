"""The real CTranslate2 on a tiny Marian model that has learned two sentences."""

import json
import subprocess

import pytest
import sentencepiece
import torch
from ctranslate2.converters import TransformersConverter
from support import CALLBOX
from transformers import MarianConfig, MarianMTModel, MarianTokenizer

from appliance.config import Translation
from appliance.domain.errors import CallboxError
from appliance.runtime.compute import Compute
from appliance.speech.text_translator import TextTranslator

PAIRS = {
    "Das Haus brennt, bitte kommen Sie schnell.": "The house is burning, please come quickly.",
    "Mein Vater atmet nicht mehr.": "My father has stopped breathing.",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    source = tmp_path_factory.mktemp("marian")
    with (source / "pieces.spm").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*PAIRS, *PAIRS.values()]),
            model_writer=file,
            model_type="word",
            hard_vocab_limit=False,
            minloglevel=2,
        )
    spm = str(source / "pieces.spm")
    pieces = sentencepiece.SentencePieceProcessor(model_file=spm)
    vocabulary = {pieces.id_to_piece(n): n for n in range(len(pieces))} | {"<pad>": len(pieces)}
    (source / "vocab.json").write_text(json.dumps(vocabulary))
    tokenizer = MarianTokenizer(spm, spm, str(source / "vocab.json"))
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    torch.manual_seed(0)
    model = MarianMTModel(
        MarianConfig(
            vocab_size=len(vocabulary),
            decoder_vocab_size=len(vocabulary),
            d_model=32,
            dropout=0.0,
            scale_embedding=True,
            pad_token_id=len(pieces),
            decoder_start_token_id=len(pieces),
            eos_token_id=vocabulary["</s>"],
            **{f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in sizes.items()},
        )
    )
    batch = tokenizer([*PAIRS], text_target=[*PAIRS.values()], padding=True, return_tensors="pt")
    optimizer = torch.optim.Adam(model.parameters(), 0.005)
    for _ in range(120):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
        # CTranslate2 starts Marian's decoder from a vector of zeros.
        model.get_input_embeddings().weight.data[len(pieces)] = 0
    model.save_pretrained(source)
    tokenizer.save_pretrained(source)
    converter = TransformersConverter(str(source), copy_files=["source.spm", "target.spm"])
    return converter.convert(str(source / "ct2"))


def test_a_transcript_gets_english_beside_the_original(folder, environment, tmp_path):
    environment.setenv("CALLBOX_TRANSLATION__MODEL", folder)
    (tmp_path / "call.txt").write_text("".join(f"caller: {line}\n" for line in PAIRS))
    incident = json.loads(
        subprocess.check_output([CALLBOX, "analyze", "--json", tmp_path / "call.txt"])
    )
    assert incident["language"] == "de"
    assert {line["text"]: line["translation"] for line in incident["transcript"]} == PAIRS


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(CallboxError, match=r"translation\.model: cannot load"):
        TextTranslator(tmp_path, Translation(), Compute())
