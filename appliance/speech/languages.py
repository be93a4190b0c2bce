"""Which language a channel is in, judged from everything heard on it so far."""

from collections.abc import Mapping, Sequence

_HOME_ADVANTAGE = 1.0  # the site's first language
# No history outweighs one clear sentence in another language, and no sentence all of history.
_MOST_EVIDENCE = 5.0


class LanguageBelief:
    def __init__(self, languages: Sequence[str]) -> None:
        self.odds = {code: -_HOME_ADVANTAGE * (code != languages[0]) for code in languages}

    @property
    def best(self) -> str:
        return self.judge({})

    def judge(self, scores: Mapping[str, float]) -> str:
        """The language of an utterance with these scores."""
        return max(self.odds, key=lambda code: self.odds[code] + scores.get(code, 0.0))

    def learn(self, scores: Mapping[str, float]) -> None:
        if not scores:
            return
        odds = {code: prior + scores[code] for code, prior in self.odds.items()}
        top = max(odds.values())
        self.odds = {code: max(value - top, -_MOST_EVIDENCE) for code, value in odds.items()}
