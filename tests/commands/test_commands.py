import json
import shutil
import subprocess
import sys

import pytest
from support import CALLBOX, free_port, probe, wait_for, write_audio

from appliance.cli.demo import SAMPLE_CALL
from appliance.cli.display import Display
from appliance.domain.incident import TranscriptMessage

FIRE = "operator: Where are you?\ncaller: At 12 Oak Street. My kitchen is on fire, please come.\n"


def callbox(*arguments):
    return subprocess.run([CALLBOX, *map(str, arguments)], capture_output=True, text=True)


def complaint(*arguments):
    result = callbox(*arguments)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    return line


def test_a_batch_goes_on_past_bad_files_and_keeps_its_order(environment, tmp_path):
    (tmp_path / "fire.TXT").write_text(FIRE)
    (tmp_path / "bad.wav").write_text("no audio")
    write_audio(tmp_path / "mono.mp3", probe(6)[None], codec="mp3")
    names = [SAMPLE_CALL, *(tmp_path / n for n in ("bad.wav", "fire.TXT", "gone.txt", "mono.mp3"))]
    result = callbox("analyze", "--json", *names)
    call, fire, mono = map(json.loads, result.stdout.splitlines())
    assert result.returncode == 1
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == [
        str(names[1]),
        str(names[3]),
    ]
    assert (call["caller_name"]["value"], call["final"]) == ("Laura Bennett", True)
    assert (fire["location"]["value"], fire["type"]["value"]) == ("12 Oak Street", "structure_fire")
    assert fire["summary"]["value"] == "My kitchen is on fire, please come."
    assert [turn["speaker"] for turn in mono["transcript"]] == ["unknown"]


def test_the_demo_shows_the_incident_and_needs_no_torch(environment):
    script = "import sys, appliance.cli as c; sys.exit(c.main(['demo']) or 'torch' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    for expected in ("synthesized", "427 Maple Street", "cardiac_arrest", "Laura Bennett", "ended"):
        assert expected in result.stdout


def test_watch_follows_a_daemon_on_its_embedded_broker(environment, serve, tmp_path):
    environment.setenv("CALLBOX_MQTT__EMBEDDED_PORT", str(free_port()))
    daemon, shown = serve(), tmp_path / "watch.log"
    assert callbox("check").returncode == 0, "its ports and store are in use, by callbox itself"
    with shown.open("w") as file, subprocess.Popen([CALLBOX, "watch"], stdout=file) as watch:
        try:
            wait_for(lambda: "ready" in shown.read_text())
            assert callbox("call", write_audio(tmp_path / "a.wav", probe(6)[None])).returncode == 0
            wait_for(lambda: "Call ended" in shown.read_text())
        finally:
            watch.kill()
    assert "upstairs window" in shown.read_text()
    assert daemon.stop() == 0


def test_bench_counts_every_turn(environment, tmp_path):
    recording = write_audio(tmp_path / "a.wav", probe(5)[None])
    result = json.loads(callbox("bench", recording, "--calls", 2, "--seconds", 3, "--json").stdout)
    assert result["calls"] == 2 <= result["turns"] <= result["stages"]["speech"]["items"]
    assert result["p50"] <= result["p95"]


def test_a_missing_or_corrupt_model_is_named_with_its_cure(environment, settings, tmp_path):
    environment.setenv("CALLBOX_MODELS__PATH", str(tmp_path))
    assert "is not in" in complaint("serve")
    shutil.copytree(settings.models.path / "silero-vad", tmp_path / "silero-vad")
    (model,) = (tmp_path / "silero-vad").glob("*.onnx")
    model.write_bytes(model.read_bytes()[::-1])
    line = complaint("analyze", SAMPLE_CALL)
    assert f"corrupt file, {model}. Run `callbox models build`" in line
    assert callbox("models", "verify").returncode == 1


def test_a_build_takes_a_folder_and_redoes_only_what_is_missing(environment, settings, tmp_path):
    root = tmp_path / "models"
    (root / ".building-silero-vad").mkdir(parents=True)
    for name in ("whisper-base", "tagger", "smollm2-360m"):
        (root / name).symlink_to(settings.models.path / name)
    environment.setenv("CALLBOX_MODELS__PATH", str(root))
    environment.setenv("PIP_NO_INDEX", "1")
    result = callbox("models", "build", "--json", "--from", settings.models.path / ".downloads")
    vad, whisper, tagger, llm = map(json.loads, result.stdout.splitlines())
    assert result.stderr == "[1/1] silero-vad: fetching silero-vad\n"
    assert (vad["licence"], len(vad["files"])) == ("MIT", 1)
    assert whisper["checks"]["safe_tail"] == 25
    assert (tagger["quantization"], llm["quantization"]) == ("int8", "Q4_0")


@pytest.mark.parametrize(
    ("variable", "value", "arguments", "message"),
    [
        ("COMPUTE__DEVICE", "cuda", ["serve"], "no CUDA device"),
        ("STORE__PATH", "/dev/null/callbox.db", ["serve"], "set store.path"),
        ("PROFILE", "cpu-fast", ["analyze", "--language", "cz", SAMPLE_CALL], "know 'cz'"),
        ("PROFILE", "cpu-fast", ["check", "--config", "gone.toml"], "gone.toml: No such file"),
        ("MQTT__URL", "mqtt://127.0.0.1:{port}", ["watch"], "Cannot reach the broker"),
        (
            "AUDIOSOCKET__LISTEN",
            "127.0.0.1:{port}",
            ["call", SAMPLE_CALL, "--channels", "caller"],
            "callbox serve",
        ),
    ],
)
def test_a_fault_is_one_line(environment, variable, value, arguments, message):
    environment.setenv("CUDA_VISIBLE_DEVICES", "")
    environment.setenv(f"CALLBOX_{variable}", value.format(port=free_port()))
    assert message in complaint(*arguments)


def test_a_callers_words_cannot_steer_the_terminal(capsys):
    fields = dict.fromkeys(("start", "end", "language", "translation"))
    text = "[bold red]fire\x1b[2J"
    line = TranscriptMessage(
        id=0, speaker="caller", text=text, words=[], call_id="a", final=True, **fields
    )
    Display().follow("calls/a/transcript", line.model_dump_json().encode())
    assert "[bold red]fire?[2J" in capsys.readouterr().out
