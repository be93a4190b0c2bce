"""Spelled words: "K-O-W", "B as in boy", "double L", "hotel alpha"."""

import re

from appliance.domain.languages import Language, fold


def read_spelling(text: str, language: Language) -> str:
    spelling, numbers = language.spelling, language.numbers
    letters = {name: letter for letter, names in spelling.letters.items() for name in names}
    if spelling.as_in:
        # Only after a letter: in Spanish, "de" is both the link and the name of D.
        links = "|".join(spelling.as_in)
        text = re.sub(rf"(?<=\w),? (?:{links}) \w{{3,}}", "", text, flags=re.IGNORECASE)
    tokens = re.findall(r"[^\W\d_]+", text)
    word, times = "", 1
    for token in tokens:
        if fold(token) in numbers.repeats:
            times = numbers.repeats[fold(token)]
        elif len(token) == 1 or fold(token) not in numbers.fillers | numbers.joiners:
            # A recognizer runs letters together in capitals; any other word stands for its first.
            as_written = token if token.isupper() or len(tokens) == 1 else token[0]
            word += letters.get(token.lower(), as_written) * times
            times = 1
    return word.capitalize()
