"""Sounds of a telephone line, made by arithmetic."""

import numpy as np
from common import RATE


def signals(seconds: int = 180) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    time = np.arange(seconds * RATE) / RATE

    def tones(*hertz: float | np.ndarray) -> np.ndarray:
        return np.asarray(sum(np.sin(2 * np.pi * each * time) for each in hertz) / 4)

    keys = np.repeat(random.integers(0, 12, seconds * 4), RATE // 4)
    rows, columns = np.array([697, 770, 852, 941]), np.array([1209, 1336, 1477])
    hiss = random.normal(0, 1, len(time))
    return {
        "silent line": hiss / 3000,
        "hiss and hum": hiss / 20 * np.abs(np.sin(time / 5)) + tones(50, 150, 250) / 8,
        "ringback": tones(440, 480) * (time % 6 < 2),
        "busy tone": tones(425) * (time % 1 < 0.5),
        "DTMF": tones(rows[keys // 3], columns[keys % 3]) * (time % 0.25 < 0.12),
    }


def whispered(audio: np.ndarray) -> np.ndarray:
    """Keeps the shape of the mouth and replaces the voice with breath."""
    size, random = 256, np.random.default_rng(0)
    window, result = np.hanning(size), np.zeros(len(audio))
    for start in range(0, len(audio) - size, size // 4):
        level = np.log(np.abs(np.fft.rfft(audio[start : start + size] * window)) + 1e-7)
        cepstrum = np.fft.irfft(level)
        cepstrum[24:-23] = 0
        shape = np.exp(np.fft.rfft(cepstrum).real) * np.linspace(0.2, 1, size // 2 + 1)
        noise = np.fft.rfft(random.normal(0, 1, size))
        result[start : start + size] += np.fft.irfft(shape * noise) * window
    return np.asarray(result / np.abs(result).max() / 20, np.float32)
