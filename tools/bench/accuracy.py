"""Scores `callbox analyze` on public audio. docs/performance.md has the commands and results."""

import argparse
import json
import subprocess
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import PEERS, RATE, Row, analyze, load, manifest, said, save, whisper_folder
from scoring import count_names, word_error_rate, words
from sounds import signals, whispered

SIDES = ("operator", "caller")
CZECH = Path("/usr/share/games/fillets-ng/sound")
MUSIC = Path("/usr/share/asterisk/moh")
SYNTHESIZED = {
    "ro": [
        "Bună ziua, arde casa vecinului și este foarte mult fum.",
        "Tatăl meu a căzut în bucătărie și nu mai respiră.",
        "A fost un accident pe drumul național, trimiteți o ambulanță.",
    ],
    "az": [
        "Salam, qonşunun evi yanır və çoxlu tüstü var.",
        "Atam mətbəxdə yıxılıb və nəfəs almır.",
        "Yolda qəza baş verib, təcili yardım göndərin.",
    ],
}


def was_tuned_on(speaker: str) -> bool:
    """The speakers of `spelled` that chose the thresholds."""
    return speaker[1] < "j"


def calls(options: argparse.Namespace) -> None:
    folder = options.audio / "phone-calls"
    rows = manifest(folder)

    def report(name: str, texts: list[list[str]]) -> None:
        pairs = [
            list(zip((said(row["segments"], side) for side in SIDES), text, strict=True))
            for row, text in zip(rows, texts, strict=True)
        ]
        # Every other call, from the first, chose the thresholds.
        every, rest = (word_error_rate(p for c in part for p in c) for part in (pairs, pairs[1::2]))
        print(f"{name}: WER {every:.1%}, and {rest:.1%} on the calls not tuned on", flush=True)

    for codec in (None, "gsm", "mp3"):
        paths = [options.work / f"{codec}-{row['path']}" for row in rows]
        for path, row in zip(paths, rows, strict=True):
            if not path.exists():
                save(path, load(folder / row["path"]), codec)
        incidents = analyze(options.profile, paths)
        report(f"callbox, {codec}", [[said(i["transcript"], s) for s in SIDES] for i in incidents])
        (options.work / f"callbox-{options.profile}-{codec}.json").write_text(json.dumps(incidents))
        print(" ", count_names(rows, incidents))
        if options.peers:
            report(f"faster-whisper, {codec}", _peer_texts(options, codec, paths))


def _peer_texts(
    options: argparse.Namespace, codec: str | None, paths: list[Path]
) -> list[list[str]]:
    kept = options.work / f"faster-whisper-{options.profile}-{codec}.json"
    if not kept.exists():
        command = [options.peers, PEERS, "offline", whisper_folder(options.profile), "2", *paths]
        kept.write_bytes(subprocess.check_output(command))
    return list(json.loads(kept.read_bytes()))


def _each(options: argparse.Namespace, clips: list[np.ndarray], *more: str) -> list[Row]:
    paths = [save(options.work / f"clip-{n}.wav", c[None], "g711") for n, c in enumerate(clips)]
    return analyze(options.profile, paths, "--channels", "caller", *more)


def numbers(options: argparse.Namespace) -> None:
    folder = options.audio / "spelled"
    rows = [row for row in manifest(folder) if row["prompt"] == "cen7"]
    incidents = _each(options, [load(folder / row["path"])[0] for row in rows])
    right: Counter[bool] = Counter()
    for row, incident in zip(rows, incidents, strict=True):
        spoken, heard = (
            "".join(filter(str.isdigit, words(text)))
            for text in (row["text"], said(incident["transcript"]))
        )
        right[was_tuned_on(row["speaker"])] += spoken == heard
        if spoken != heard and was_tuned_on(row["speaker"]):
            print(f"  {row['text']} -> {said(incident['transcript'])}")
    apart = sum(not was_tuned_on(row["speaker"]) for row in rows)
    print(f"phone numbers exact: {right.total()} of {len(rows)}; {right[False]} of {apart} untuned")


def faint(options: argparse.Namespace) -> None:
    folder = options.audio / "spelled"
    rows = [r for r in manifest(folder) if r["text"] in ("YES", "NO", "HELP", "STOP", "GO")]
    rows = [row for row in rows if not was_tuned_on(row["speaker"])]
    clips = [load(folder / row["path"])[0] for row in rows]
    changes: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "as spoken": lambda clip: clip,
        "peak at -40 dB": lambda clip: clip / np.abs(clip).max() / 100,
        "whispered (simulated)": whispered,
        "hung up 0.15 s after its peak": lambda clip: clip[: np.abs(clip).argmax() + 1200],
    }
    incidents = iter(
        _each(options, [change(clip) for change in changes.values() for clip in clips])
    )
    for name in changes:
        heard = [words(said(next(incidents)["transcript"])) for _ in rows]
        exact = sum(h == words(row["text"]) for h, row in zip(heard, rows, strict=True))
        print(f"one word, {name}: {sum(map(bool, heard))} of {len(rows)} kept, {exact} exact")


def languages(options: argparse.Namespace) -> None:
    fleurs = options.audio / "fleurs"
    sets = {
        code: [(load(fleurs / r["path"])[0], r) for r in manifest(fleurs) if r["language"] == code]
        for code in ("en", "de", "es")
    }
    czech = [row for row in manifest(options.audio / "debian-czech") if len(row["text"]) > 30]
    sets["cs"] = [(load(CZECH / row["path"])[0], row) for row in czech[:: len(czech) // 40][:40]]
    for code, texts in SYNTHESIZED.items():
        sets[code] = [(_espeak(options.work, code, text), {"text": text}) for text in texts]
    for code, items in sets.items():
        # Five sentences make a call.
        groups = [items[first : first + 5] for first in range(0, len(items), 5)]
        audio = [np.concatenate([np.pad(clip, (0, RATE)) for clip, _ in g]) for g in groups]
        heard = [incident["transcript"] for incident in _each(options, audio)]
        spoken = (" ".join(row["text"] for _, row in group) for group in groups)
        rate = word_error_rate(zip(spoken, map(said, heard), strict=True), code)
        detected = [turn["language"] == code for turns in heard for turn in turns]
        print(f"{code}: WER {rate:.0%}; language right in {sum(detected)} of {len(detected)} turns")


def _espeak(work: Path, voice: str, text: str) -> np.ndarray:
    subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", work / "e.wav", text], check=True)
    return np.asarray(load(work / "e.wav")[0])


def silence(options: argparse.Namespace) -> None:
    """Only clips that did not choose the thresholds."""
    sounds: dict[str, list[np.ndarray]] = {name: [audio] for name, audio in signals().items()}
    sounds["music"] = [load(path)[0] for path in sorted(MUSIC.glob("*.wav"))[2:]]
    sesa = [row for row in manifest(options.audio / "sesa") if row["label"] != "casual"][1::2]
    esc = [r for r in manifest(options.audio / "esc10") if r["split"] not in ("fold1", "fold2")]
    for name, rows in (("sesa", sesa), ("esc10", esc)):
        for row in rows:
            sounds.setdefault(row["label"], []).append(load(options.audio / name / row["path"])[0])
    audio = [
        np.concatenate([np.pad(c, (0, RATE // 2)) for c in clips]) for clips in sounds.values()
    ]
    for name, clip, incident in zip(sounds, audio, _each(options, audio), strict=True):
        print(
            f"{name}, {len(clip) / RATE / 60:.1f} min: {said(incident['transcript']) or 'no words'}"
        )


def main() -> None:
    tasks = {task.__name__: task for task in (calls, numbers, faint, languages, silence)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=tasks)
    parser.add_argument("--audio", type=Path, required=True, help="the folder of the audio sets")
    parser.add_argument("--work", type=Path, required=True, help="a scratch folder")
    parser.add_argument("--profile", default="cpu")
    parser.add_argument("--peers", help="the Python of an environment with faster-whisper")
    options = parser.parse_args()
    options.work.mkdir(exist_ok=True)
    for name in options.tasks:
        tasks[name](options)


if __name__ == "__main__":
    main()
