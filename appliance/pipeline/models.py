"""Checks and loads a profile's models and the site's addresses."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version

from appliance.config import Settings
from appliance.domain.errors import CallboxError
from appliance.extract.llm import Summarizer
from appliance.extract.tagger import Tagger
from appliance.places.gazetteer import Gazetteer
from appliance.runtime.compute import Compute, choose_device, usable_cores
from appliance.runtime.manifest import Built, open_built
from appliance.runtime.recipes import needed_recipes
from appliance.speech.recognizer import Recognizer, Translator
from appliance.speech.text_translator import TextTranslator
from appliance.speech.transducer import Transducer, TransducerWithWhisper
from appliance.speech.vad import Vad
from appliance.speech.whisper.biasing import NameListener
from appliance.speech.whisper.engine import Whisper
from appliance.speech.whisper.padded import PaddedWhisper
from appliance.speech.whisper.short import ShortWhisper

_MOST_NAMES = 20_000


@dataclass(frozen=True)
class Models:
    tagger: Tagger
    vad: Vad | None
    recognizer: Recognizer | None
    translator: Translator | None
    summarizer: Summarizer | None
    name_listener: NameListener | None
    versions: dict[str, str]

    @property
    def devices(self) -> dict[str, str]:
        """Where each engine says that it runs, which may not be where it was asked to."""
        names = ("vad", "recognizer", "translator", "tagger", "summarizer")
        return {name: engine.device for name in names if (engine := getattr(self, name))}


def thread_budget(settings: Settings) -> int:
    return settings.compute.threads or usable_cores()


def load_models(settings: Settings, names: Sequence[str] = (), *, speech: bool = True) -> Models:
    """Every engine runs on one thread, that of whichever worker calls it.

    `names` are the site's streets and landmarks, the likeliest first.
    """
    recipes = {recipe.role: recipe for recipe in needed_recipes(settings, speech=speech)}
    compute = Compute(choose_device(settings.compute.device))
    with ThreadPoolExecutor(thread_budget(settings)) as pool:
        opened = pool.map(lambda r: open_built(settings.models.path, r), recipes.values())
        built = dict(zip(recipes, opened, strict=True))
        site = settings.site
        tagger = pool.submit(
            Tagger, built["tagger"].folder, compute, site.languages, site.phone_region
        )
        whisper = load_whisper(built["whisper"], compute, settings) if speech else None
    recognizer: Recognizer | None = whisper
    if whisper and "transducer" in built:
        language = recipes["transducer"].language or "en"
        transducer = Transducer(
            built["transducer"].folder, compute, language, settings.speech.hotwords
        )
        recognizer = TransducerWithWhisper(transducer, whisper)
    elif whisper and settings.speech.hotwords:
        raise CallboxError("speech.hotwords needs the jetson profile's transducer. Remove it.")
    translator: Translator | None = whisper if settings.translation.enabled else None
    if settings.translation.enabled and settings.translation.model:
        translator = TextTranslator(settings.translation.model, settings.translation, compute)
    return Models(
        tagger.result(),
        Vad(built["vad"].folder) if speech else None,
        recognizer,
        translator,
        Summarizer(built["llm"].folder, compute) if "llm" in built else None,
        NameListener(whisper, names[:_MOST_NAMES])
        if names and isinstance(whisper, ShortWhisper)
        else None,
        {"callbox": version("callbox"), "settings": settings.digest()}
        | {role: model.version for role, model in built.items()},
    )


def open_gazetteer(settings: Settings) -> Gazetteer | None:
    """The index lies beside the store, where the service may write."""
    site, folder = settings.site, settings.store.path.parent / "address-index"
    return Gazetteer(site.addresses, folder, site.languages) if site.addresses else None


def load_whisper(built: Built, compute: Compute, settings: Settings) -> Whisper:
    tail = built.manifest.checks.get("safe_tail")
    whisper: Whisper
    if tail is None or compute.device == "cuda":
        whisper = PaddedWhisper(built.folder, compute, thread_budget(settings))
    else:
        whisper = ShortWhisper(built.folder, compute, int(tail))
    if unknown := [c for c in settings.site.languages if c not in whisper.vocabulary.languages]:
        raise CallboxError(
            f"site.languages: Whisper does not know {unknown[0]!r}. "
            "Use ISO 639-1 codes, such as cs for Czech."
        )
    return whisper
