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
    # Among plain letters a whole word is an aside; among whole words each stands for its first.
    names_letters = 2 * sum(len(token) > 1 for token in tokens) > len(tokens)
    word, times = "", 1
    for token in tokens:
        if fold(token) in numbers.repeats:
            times = numbers.repeats[fold(token)]
            continue
        if token.lower() in letters:
            word += letters[token.lower()] * times
        elif len(token) == 1 or token.isupper() or len(tokens) == 1:  # letters may be run together
            word += token * times
        elif names_letters and fold(token) not in numbers.fillers | numbers.joiners:
            word += token[0] * times
        times = 1
    return word.capitalize()
