"""The real sherpa-onnx on a tiny transducer made here, which hears pitch as words.

No published transducer's weights are involved.
"""

import io

import numpy as np
import onnx
import pytest
import sentencepiece
from onnx import numpy_helper, parser
from support import RATE, silence, spanish

from appliance.config import Settings
from appliance.domain.errors import CallboxError
from appliance.runtime.compute import Compute
from appliance.runtime.recipes import needed_recipes
from appliance.speech.recognizer import Request
from appliance.speech.transducer import Transducer, TransducerWithWhisper
from appliance.speech.whisper.short import ShortWhisper
from callbox_quantize import transducer as builder

ENGLISH = {"en": 0.0}
(RECIPE,) = (r for r in needed_recipes(Settings(profile="jetson")) if r.role == "transducer")


def beep(hertz):
    tone = np.sin(2 * np.pi * hertz * np.arange(RATE // 2) / RATE).astype(np.float32) / 2
    return np.concatenate([silence(0.3), tone * np.hanning(len(tone)).astype(np.float32)])


LOW, HIGH = beep(400), beep(3000)


def save(path, text, weights, **metadata):
    model = parser.parse_model(f'<ir_version: 8, opset_import: ["" : 13]> {text}')
    for name, value in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(np.float32(value), name))
    onnx.helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, path)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    source, out = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("built")
    proto = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["HELP FIRE WIRE", "WIRE HELP FIRE", "FIRE WIRE HELP"] * 20),
        model_writer=proto,
        vocab_size=30,
        hard_vocab_limit=False,
        user_defined_symbols=["<blk>"],
        unk_id=1,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )
    (source / "bpe.model").write_bytes(proto.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue())
    size, token = len(pieces), lambda word: pieces.piece_to_id(f"▁{word}")
    lines = (f"{pieces.id_to_piece(n)} {n}\n" for n in range(size))
    (source / "tokens.txt").write_text("".join(lines))

    # A low tone is HELP. A high one is FIRE, and very nearly WIRE.
    bands, bias, repeats = np.zeros((80, size)), np.full(size, -30), np.zeros((size, size))
    bands[12:16, token("HELP")] = bands[50:56, token("FIRE")] = bands[50:56, token("WIRE")] = 1
    words = [token(word) for word in ("HELP", "FIRE", "WIRE")]
    bias[[0, *words]] = 0, -8, -8, -8.5
    repeats[words[0], words[0]] = repeats[np.ix_(words[1:], words[1:])] = -100
    save(
        source / "encoder.onnx",
        """encoder (float[N,8,80] x, float[1,N,1] h, float[1,N,1] c)
        => (float[N,1,V] y, float[1,N,1] h2, float[1,N,1] c2) {
            mean = ReduceMean<axes=[1]>(x)  loud = Relu(mean)  heard = MatMul(loud, bands)
            capped = Min(heard, cap)  y = Add(capped, bias)
            h2 = Identity(h)  c2 = Identity(c) }""",
        {"bands": bands * 20, "cap": 16, "bias": bias},
        model_type="lstm",
        T=8,
        decode_chunk_len=8,
        **dict.fromkeys(("num_encoder_layers", "rnn_hidden_size", "d_model"), 1),
    )
    save(
        source / "decoder.onnx",
        """decoder (int64[N,1] x) => (float[N,V] y) {
            rows = Gather(repeats, x)  y = ReduceMean<axes=[1], keepdims=0>(rows) }""",
        {"repeats": repeats},
        vocab_size=size,
        context_size=1,
    )
    joiner = (
        f"joiner (float[N,{size}] a, float[N,{size}] b) => (float[N,{size}] y) {{ y = Add(a, b) }}"
    )
    save(source / "joiner.onnx", joiner, {}, joiner_dim=size)
    builder.build(source, out, RECIPE)
    return out


def test_it_streams_and_hears_each_sample_once(folder):
    model, audio = Transducer(folder, Compute(), "en"), np.concatenate([LOW, HIGH, LOW])
    (early,) = model.recognize([Request(audio[: len(LOW)], ENGLISH, complete=False)])
    assert early.text == "help"
    audio[: len(LOW)] = 0
    whole, other = model.recognize([Request(audio, ENGLISH, early), Request(HIGH, ENGLISH)])
    assert (whole.text, other.text) == ("help fire help", "fire")
    assert all(0 < word.confidence <= 1 for word in whole.words)


def test_a_hotword_tips_a_close_call(folder):
    model = Transducer(folder, Compute(), "en", ["Wire"])
    assert model.recognize([Request(np.concatenate([LOW, HIGH]), ENGLISH)])[0].text == "help wire"


def test_a_missing_gpu_is_reported_as_the_cpu(folder):
    assert Transducer(folder, Compute("cuda"), "en").device == "cpu"


def test_a_wrong_file_is_an_error_not_the_end_of_the_process(folder, tmp_path):
    for file in folder.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    (tmp_path / "encoder.onnx").write_bytes((folder / "joiner.onnx").read_bytes())
    with pytest.raises(CallboxError, match="must be a streaming transducer"):
        Transducer(tmp_path, Compute(), "en")


def test_whisper_takes_the_languages_that_the_transducer_lacks(folder, settings):
    whisper = ShortWhisper(settings.models.path / "whisper-base", Compute(), 25)
    both = TransducerWithWhisper(Transducer(folder, Compute(), "en"), whisper)
    odds = {"en": 0.0, "es": -1.5}
    known, foreign = both.recognize([Request(LOW, odds), Request(spanish("conf-onlyperson"), odds)])
    assert (known.text, known.language, foreign.language) == ("help", "en", "es")
    assert "conferencia" in foreign.text
