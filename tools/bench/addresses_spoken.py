"""Makes the calls for addresses.py: Cambridge addresses, spoken by Piper through phone codecs."""

import csv
import json
import random
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import av
import numpy as np
import onnxruntime
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperConfig, PiperVoice

RATE = 8000
VOICES = ("ljspeech", "norman", "bryce", "kristin", "john")
VOICES_REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
CODECS = ("pcm_mulaw", "g726")  # G.711 trunks; G.726 at 32 kbit/s, as in cordless phones
SIZES = {"tune": (200, 30, 30), "test": (300, 50, 50)}  # listed, absent number, absent street
TYPES = {
    "ST": "Street", "AVE": "Avenue", "RD": "Road", "PL": "Place", "DR": "Drive", "CT": "Court",
    "TER": "Terrace", "WAY": "Way", "CIR": "Circle", "LN": "Lane", "PKWY": "Parkway", "PK": "Park",
    "SQ": "Square", "HWY": "Highway", "BLVD": "Boulevard", "": "",
}  # fmt: skip
CARRIERS = (
    "I'm at {}.",
    "We need an ambulance at {}.",
    "The address is {}.",
    "{}. Please hurry.",
    "There's a fire at {}.",
    "It's {}, my father fell.",
    "Send the police to {}, please.",
    "I live at {} and I smell gas.",
    "Yes, {}.",
    "Someone broke in at {}.",
)
# Names of the kind that neighbouring towns have. Any that the file holds is left out.
ELSEWHERE = """Alder Ashford Bartlett Belknap Benton Boylston Bromfield Burnside Calvin Carlton
Chandler Clyde College Conwell Cutter Dartmouth Delaware Dimick Durham Electric Evergreen Fenwick
Flint Fremont Gilman Glendale Greenville Hanson Hawkins Heath Hinckley Holland Ibbetson Jasper
Josephine Kensington Kidder Knowlton Lexford Liberty Lovell Mansfield Marshall Medford Melvin
Morton Mystic Newbury Orleans Ossipee Packard Partridge Pearson Pinckney Preston Quimby Radcliffe
Rossmore Sanborn Sewall Simpson Skehan Sterling Summit Sunnyside Tennyson Thurston Vernon Victoria
Wallace Walter Warner Wesson Wheatland Wigglesworth Willoughby Winchester Woodbine Wyatt Yarmouth"""


@dataclass(frozen=True)
class Case:
    name: str
    truth: str  # listed, absent number or absent street
    number: str
    street: str  # as the file writes it
    sentence: str
    voice: str
    codec: str


def half_of(name: str) -> str:
    """Elm Street and Elm Place fall in the same half, so no name is both tuned and tested on."""
    return "tune" if zlib.crc32(name.upper().encode()) % 5 < 2 else "test"


def say_number(number: str, chance: random.Random) -> str:
    style = chance.random()
    if len(number) < 3 or number.endswith("00") or style < 0.15:
        return number
    if style < 0.3:
        return " ".join(number)
    return f"{number[:-2]} {number[-2:].replace('0', 'oh ') if number[-2] == '0' else number[-2:]}"


def choose_cases(master: Path, half: str) -> list[Case]:
    """Addresses are drawn evenly, so a long street comes up more often, as it does in calls."""
    with master.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    taken = {(row[1], row[3], row[4]) for row in rows}
    plain = {(r[1], r[3], r[4]) for r in rows if not r[2] and not r[5] and r[4] in TYPES}
    pool = sorted(address for address in plain if half_of(address[1]) == half)
    names = {name for _, name, _ in taken}
    foreign = [n for n in ELSEWHERE.upper().split() if n not in names and half_of(n) == half]
    chance = random.Random(half)
    listed, absent_numbers, absent_streets = SIZES[half]
    drawn = [("listed", *address) for address in chance.sample(pool, listed)]
    while len(drawn) < listed + absent_numbers:
        number, name, kind = chance.choice(pool)
        if (number := str(int(number) + chance.randint(1, 40)), name, kind) not in taken:
            drawn.append(("absent number", number, name, kind))
    for _ in range(absent_streets):
        number, _, kind = chance.choice(pool)
        drawn.append(("absent street", number, chance.choice(foreign), kind or "ST"))
    cases = []
    for at, (truth, number, name, kind) in enumerate(drawn):
        said = name.title().replace("Mt ", "Mount ").replace("St ", "Saint ").replace("Jfk", "JFK")
        # A caller drops the suffix only where the name alone is enough.
        is_alone = len({other for _, each, other in taken if each == name}) <= 1
        suffix = "" if chance.random() < 0.15 and is_alone else TYPES[kind]
        address = f"{say_number(number, chance)} {said} {suffix}".strip()
        sentence = chance.choice(CARRIERS).format(address)
        voice, codec = VOICES[at % len(VOICES)], CODECS[at % len(CODECS)]
        street = f"{name} {kind}".strip()
        cases.append(Case(f"{half}-{at:03}", truth, number, street, sentence, voice, codec))
    return cases


@cache
def load_voice(name: str) -> Any:
    model = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    weights, config = (
        hf_hub_download("rhasspy/piper-voices", file, revision=VOICES_REVISION)
        for file in (model, f"{model}.json")
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return PiperVoice(
        session=onnxruntime.InferenceSession(weights, options),
        config=PiperConfig.from_dict(json.loads(Path(config).read_text("utf-8"))),
    )


def record(case: Case, folder: Path) -> Path:
    """Piper's speech varies from run to run, so a recording that exists is kept."""
    path = folder / f"{case.name}.wav"
    if path.exists():
        return path
    voice = load_voice(case.voice)
    speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(case.sentence)])
    speech = np.pad(soxr.resample(speech / 2, voice.config.sample_rate, RATE), RATE // 4)
    pcm = (speech * 32767).astype(np.int16)[None]
    frame = av.AudioFrame.from_ndarray(pcm, format="s16", layout="mono")
    frame.sample_rate = RATE
    unfinished = path.with_suffix(".part")
    with av.open(str(unfinished), "w", format="wav") as container:
        stream: Any = container.add_stream(case.codec, rate=RATE, layout="mono", bit_rate=32_000)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return unfinished.replace(path)
