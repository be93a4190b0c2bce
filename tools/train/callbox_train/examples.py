"""An endless, seeded stream of varied training examples."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from callbox_train import noise, public
from callbox_train.corpus import Call, Line, read_calls
from callbox_train.noise import LabelledWord, Mishearing
from callbox_train.substitution import Names, Substitution

# Shares of the words trained on.
MIX = {"calls": 0.45, "short": 0.36, "delicate": 0.1, "messages": 0.05, "commands": 0.04}
SHORT_CALL = 5  # turns


@dataclass(frozen=True, slots=True)
class Example:
    call: Call
    words: Sequence[LabelledWord]


def _endless(calls: Sequence[Call], random: Random) -> Iterator[Call]:
    while True:
        yield from random.sample(calls, len(calls))


def _balanced(calls: list[Call], telling: list[bool], random: Random) -> list[Call]:
    """The calls that have something to find, and half as many that have not."""
    kept = [call for call, keep in zip(calls, telling, strict=True) if keep]
    others = [call for call, keep in zip(calls, telling, strict=True) if not keep]
    return kept + random.sample(others, min(len(others), len(kept) // 2))


def _is_delicate(call: Call) -> bool:
    """A short exchange in which one word decides the meaning. These are seen more often."""
    tags = {tag for line in call.lines for chunk in line.chunks for tag in chunk.tags}
    turns_on_a_word = bool(tags & {"fix", "wrong", "noweapon", "?nbr", "?ncon", "?nweapon"})
    has_contrast = {"other", "street"} <= tags or {"br+", "br-"} <= tags
    has_contrast |= len(call.lines) == 1 and call.lines[0].tells and "street" in tags
    return len(call.lines) <= SHORT_CALL and (turns_on_a_word or has_contrast)


def _opening(call: Call) -> tuple[Line, ...]:
    """The turns before the emergency is told."""
    first = next((at for at, line in enumerate(call.lines) if line.tells), 0)
    return call.lines[:first]


class Examples:
    def __init__(self, corpus: Path, data: Path, seed: int) -> None:
        self._random = random = Random(seed)
        calls = read_calls(corpus)
        by_language = defaultdict(list)
        for call in calls:
            by_language[call.language].append(call)
        self._mishearing = {code: Mishearing(each) for code, each in by_language.items()}
        self._names = {
            code: Names(code, data, each.words) for code, each in self._mishearing.items()
        }
        self._openings = {
            code: [opening for opening in map(_opening, each) if 0 < len(opening) <= 5]
            for code, each in by_language.items()
        }
        # Exchanges that say nothing of the emergency fit into any call.
        self._asides = {
            code: [c.lines for c in each if c.type == "unknown" and len(c.lines) <= SHORT_CALL]
            for code, each in by_language.items()
        }
        messages = public.disaster_messages(data)
        commands = [
            call
            for code in public.MASSIVE_LANGUAGES
            for call in public.massive(data, code, "train")
        ]
        names_someone = [any(chunk.tags for chunk in call.lines[0].chunks) for call in commands]
        pools = {
            "calls": [call for call in calls if len(call.lines) > SHORT_CALL],
            "short": [call for call in calls if len(call.lines) <= SHORT_CALL],
            "delicate": [call for call in calls if _is_delicate(call)],
            "messages": _balanced(messages, [any(c.flags.values()) for c in messages], random),
            "commands": _balanced(commands, names_someone, random),
        }
        self._pools = {name: _endless(pool, random) for name, pool in pools.items()}
        self._words_drawn = dict.fromkeys(MIX, 0)

    def __iter__(self) -> Iterator[Example]:
        while True:
            pool = min(MIX, key=lambda name: self._words_drawn[name] / MIX[name])
            call = next(self._pools[pool])
            example = self._vary(call) if call.type else self._keep(call)
            self._words_drawn[pool] += len(example.words)
            yield example

    def _keep(self, call: Call) -> Example:
        words = noise.words_of(call)
        if not call.has_spans:
            words = noise.restyle(words, self._random)
        return Example(call, noise.rechannel(words, self._random))

    def _vary(self, call: Call) -> Example:
        random, code = self._random, call.language
        if len(call.lines) == 1 and self._openings[code] and random.random() < 0.12:
            call = replace(call, lines=random.choice(self._openings[code]) + call.lines)
        elif call.type != "unknown" and self._asides[code] and random.random() < 0.22:
            parts = random.sample([call.lines, random.choice(self._asides[code])], 2)
            call = replace(call, lines=parts[0] + parts[1])
        elif random.random() < 0.04:  # only the caller's side is heard
            lines = tuple(line for line in call.lines if line.speaker == "caller")
            if any(line.tells for line in lines):
                call = replace(call, lines=lines)
        if random.random() < 0.85:
            call = Substitution(code, self._names[code], random).apply(call)
        words = noise.mishear(noise.words_of(call), code, self._mishearing[code], random)
        if random.random() < 0.04:
            words = noise.loop(words, random)
        return Example(call, noise.rechannel(noise.restyle(words, random), random))
