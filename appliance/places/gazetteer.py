"""The site's addresses, and what they say of a location that a caller gave."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from appliance.domain.assessment import Location
from appliance.domain.places import AddressFile, Place, Point, Position
from appliance.places.building import REPORTS, open_index
from appliance.places.context import Context
from appliance.places.lexicon import Lexicon, lexicon_for
from appliance.places.likeness import Grade
from appliance.places.offers import Offer, Offers
from appliance.places.readings import Reading, readings_of
from appliance.places.report import FileReport
from appliance.places.verdict import MOST_CANDIDATES, Verdict, decide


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
    ) -> Place:
        place = Place.unchecked(location)
        if not location.value:
            return place
        parts = location.parts or _typed_parts(location.value)
        spoken = lexicon_for(language)
        context = Context(self._index, spoken, parts.get("town", ""), mentioned, near)
        is_speech = any(each.start is not None for each in location.evidence)
        verdict = self._verdict(parts, context, spoken, is_speech and location.status == "heard")
        update: dict[str, object] = {
            "match": verdict.match,
            "candidates": [offer.label for offer in verdict.candidates],
            "positions": [_position(offer) for offer in verdict.candidates],
        }
        if chosen := verdict.chosen:
            streets = list(chosen.streets) or [chosen.entry.name] * (chosen.entry.kind == "street")
            update |= {"address": chosen.label, "streets": streets, **dict(_position(chosen))}
            if verdict.match in ("exact", "near"):
                update["value"] = self._respelled(location.value, parts, chosen, context)
        return place.model_copy(update=update)

    def _verdict(
        self, parts: Mapping[str, str], context: Context, spoken: Lexicon, is_unchecked: bool
    ) -> Verdict:
        source = Offers(self._index, context, parts, spoken)

        def judge(readings: Sequence[Reading]) -> Verdict:
            return decide([o for each in readings for o in source.of(each, is_unchecked)])

        verdict = judge(readings_of(parts, spoken))
        has_street = "street" in parts or "road" in parts
        if verdict.match in ("exact", "near") or not has_street or "landmark" not in parts:
            return verdict
        # "The library on Broadway": the landmark is the finer of the two.
        beside = judge(readings_of({"landmark": parts["landmark"]}, spoken))
        streets = {offer.entry.id for offer in verdict.candidates if offer.name.grade == Grade.SAME}
        on_street = [offer for offer in beside.candidates if offer.entry.street in streets]
        if on_street and "num" not in parts and (narrowed := decide(on_street)).chosen:
            return narrowed
        extra = [offer for offer in [beside.chosen] if offer and offer not in verdict.candidates]
        kept = verdict.candidates[: MOST_CANDIDATES - len(extra)]
        kept += [verdict.chosen] if verdict.chosen and verdict.chosen not in kept else []
        is_first = verdict.match == "none"
        return Verdict(verdict.match, verdict.chosen, extra + kept if is_first else kept + extra)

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
        pieces = [chosen.value or chosen.way, *(rest[tag] for tag in order)]
        if town and "town" not in parts and self._index.town_count > 1 and town != chosen.way:
            pieces.append(town)
        return ", ".join(pieces)
