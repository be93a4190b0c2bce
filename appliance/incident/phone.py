"""The callback number, which comes in pieces. The numbering plan says when it is whole."""

import phonenumbers
from phonenumbers import NumberParseException, PhoneNumber, ValidationResult

from appliance.domain.assessment import Callback, Field
from appliance.domain.findings import Span
from appliance.incident import fields

SHORTEST_WHOLE = 7
LONGEST = 15


def _parse(digits: str, region: str) -> PhoneNumber | None:
    try:
        return phonenumbers.parse(digits, region)
    except NumberParseException:
        return None


def _is_valid(digits: str, region: str) -> bool:
    number = _parse(digits, region)
    return number is not None and phonenumbers.is_valid_number(number)


def _length(digits: str, region: str) -> int:
    number = _parse(digits, region)
    if number is None:
        return ValidationResult.TOO_SHORT
    return phonenumbers.is_possible_number_with_reason(number)


def fuller(held: str, new: str) -> str | None:
    if new in held:
        return held
    return new if held in new else None


def _joined(held: str, piece: str, region: str) -> str | None:
    lacks_area_code = _length(held, region) == ValidationResult.IS_POSSIBLE_LOCAL_ONLY
    if lacks_area_code and _is_valid(piece + held, region):
        return piece + held
    # People take up a number again from its last group.
    overlap = next((size for size in range(len(piece), 2, -1) if held.endswith(piece[:size])), 0)
    joined = held + piece[overlap:]
    too_long = len(joined) > LONGEST or _length(joined, region) == ValidationResult.TOO_LONG
    return None if too_long or min(len(held), len(piece)) >= SHORTEST_WHOLE else joined


def hear(held: Field[str], span: Span, corrects: bool, region: str) -> Field[str]:
    piece, confidence, evidence = span.value, span.confidence, [span.evidence]
    if held.value is None:
        return fields.replaced(held, piece, confidence, evidence)
    # Two or three digits may well come twice in one number.
    may_be_new = len(piece) < 3 and not corrects and not _is_valid(held.value, region)
    if not may_be_new and (agreed := fuller(held.value, piece)):
        return fields.repeated(held, agreed, confidence, evidence)
    if corrects:
        is_whole = len(piece) >= SHORTEST_WHOLE
        mended = piece if is_whole else held.value[: -len(piece)] + piece
        return fields.replaced(
            held, mended, confidence, evidence if is_whole else held.evidence + evidence
        )
    if joined := _joined(held.value, piece, region):
        return fields.repeated(held, joined, confidence, evidence)
    if len(piece) < SHORTEST_WHOLE:
        return held
    if len(held.value) < SHORTEST_WHOLE:
        return fields.replaced(held, piece, confidence, evidence)
    return fields.disputed(held, [piece], evidence)


def callback(held: Field[str], region: str) -> Callback:
    return Callback(**dict(held), valid=_is_valid(held.value, region) if held.value else None)
