"""The site's addresses, and what they say of a location that a caller gave."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from appliance.domain.assessment import Location
from appliance.domain.places import AddressFile, Place, Point, Position
from appliance.domain.turns import Turn
from appliance.places.building import REPORTS, open_index
from appliance.places.context import Context
from appliance.places.lexicon import lexicon_for
from appliance.places.offers import Offer, Offers
from appliance.places.overheard import is_number_doubtful, overheard
from appliance.places.readings import readings_of
from appliance.places.report import FileReport
from appliance.places.verdict import decide, with_landmark


def _position(offer: Offer) -> Position:
    latitude, longitude = offer.point or (None, None)
    return Position(kind=offer.kind, latitude=latitude, longitude=longitude)


def _typed_parts(value: str) -> dict[str, str]:
    """For a location that came as plain text: the street, any flat, then the town."""
    street, *rest = (piece.strip() for piece in value.split(","))
    units = [piece for piece in rest if any(map(str.isdecimal, piece))]
    towns = [piece for piece in rest if piece not in units]
    parts = {"street": street, "unit": ", ".join(units), "town": ", ".join(towns)}
    return {tag: text for tag, text in parts.items() if text}


class Gazetteer:
    """Safe to use from several threads."""

    def __init__(
        self, files: Sequence[AddressFile], index_folder: Path, languages: Sequence[str]
    ) -> None:
        self._index = open_index(files, index_folder, languages)
        self.report: list[FileReport] = REPORTS.validate_json(self._index.report)

    def close(self) -> None:
        self._index.close()

    def names(self) -> list[str]:
        """As people say them. Streets with the most addresses come first."""
        said = (lexicon_for(code).spell_out(text) for text, code in self._index.spellings())
        return list(dict.fromkeys(said))

    def resolve(
        self,
        location: Location,
        *,
        language: str | None,
        mentioned: Sequence[str] = (),
        near: Point | None = None,
        turns: Sequence[Turn] = (),
    ) -> Place:
        """`mentioned` are the call's other places and `near` the network's fix.

        Pass the call's `turns`, also while the location is unknown: they tell how sure the
        recognizer was of the number, and yield candidates from words that the tagger missed.
        """
        parts = location.parts or _typed_parts(location.value or "")
        spoken = lexicon_for(language)
        context = Context(self._index, spoken, parts.get("town", ""), mentioned, near)
        is_speech = any(each.start is not None for each in location.evidence)
        source = Offers(
            self._index, context, parts, spoken, is_speech and location.status == "heard"
        )
        offers = source.of(readings_of(parts, spoken)) if location.value else []
        verdict = decide(offers, is_speech=is_speech)
        if verdict.match not in ("exact", "near"):
            offers += source.of(overheard(location, turns, mentioned, spoken))
            verdict = decide(offers, is_speech=is_speech)
            if "landmark" in parts and ("street" in parts or "road" in parts):
                beside = source.of(readings_of({"landmark": parts["landmark"]}, spoken))
                verdict = with_landmark(verdict, beside, has_number="num" in parts)
        elif is_number_doubtful(location, turns):
            verdict = replace(verdict, match="near")
        place = Place.unchecked(location)
        if not location.value and not verdict.candidates:
            return place
        update: dict[str, object] = {
            "match": verdict.match,
            "candidates": [offer.label for offer in verdict.candidates],
            "positions": [_position(offer) for offer in verdict.candidates],
        }
        if chosen := verdict.chosen:
            streets = list(chosen.streets) or [chosen.entry.name] * (chosen.entry.kind == "street")
            update |= {"address": chosen.label, "streets": streets, **dict(_position(chosen))}
            if location.value and verdict.match in ("exact", "near"):
                update["value"] = self._respelled(location.value, parts, chosen, context)
        return place.model_copy(update=update)

    def _respelled(
        self, heard: str, parts: Mapping[str, str], chosen: Offer, context: Context
    ) -> str:
        """The match in the site's spelling, then all else that was said, in the order it stood."""
        rest = {tag: text for tag, text in parts.items() if tag not in chosen.reading.used}
        order = sorted(rest, key=lambda tag: heard.rfind(rest[tag]))
        town = chosen.entry.town
        areas = [area.name for area in context.areas if area.town == town]
        if town and areas and "town" in rest:
            rest["town"] = ", ".join(dict.fromkeys(areas))
        said = " ".join(parts[tag] for tag in chosen.reading.used if tag in parts).split()
        kept = [word for word in said if word.lower() in lexicon_for(chosen.entry.language).kept]
        pieces = [chosen.value or chosen.way, *kept, *(rest[tag] for tag in order)]
        if town and "town" not in rest and self._index.town_count > 1 and town not in pieces[0]:
            pieces.append(town)
        return ", ".join(pieces)
