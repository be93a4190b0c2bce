"""Follows who asks and who answers, and turns spans into the acts that change an incident."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from appliance.domain.assessment import Evidence
from appliance.domain.findings import PLACE_TAGS, Passage, Span, Tag

PARTICULARS: frozenset[Tag] = frozenset({*PLACE_TAGS, "name", "phone"})
_REQUESTS: dict[Tag, tuple[Tag, ...]] = {
    "?where": PLACE_TAGS,
    "?name": ("name",),
    "?phone": ("phone",),
}
_AS_STATEMENT: dict[Tag, Tag] = {"?nbr": "br-", "?ncon": "con-"}
_ANSWERS: frozenset[Tag] = frozenset({"yes", "no", "unsure"})
# A call-taker who states these is reading them back.
_AS_QUESTION: dict[Tag, Tag | None] = {
    "br+": "?br", "br-": "?nbr", "con+": "?con", "con-": "?ncon",
    "br~": None, "weapon": None, "noweapon": None,
}  # fmt: skip
LEAST_CONFIDENCE = 0.4
PATIENCE = 2  # passages for which a question or a "no, wait" stays open
SHORT_REMARK = 5  # words


@dataclass(frozen=True, slots=True)
class Said:
    """One span from the caller, or the parts of one address."""

    spans: tuple[Span, ...]
    corrects: frozenset[Tag] = frozenset()
    asked_for: Tag | None = None


@dataclass(frozen=True, slots=True)
class ReadBack:
    """Particulars that the call-taker said, and the caller's answer if there was one."""

    spans: tuple[Span, ...]
    answer: Span | None = None


@dataclass(frozen=True, slots=True)
class Answered:
    question: Span
    answer: Span

    @property
    def evidence(self) -> list[Evidence]:
        return [self.question.evidence, self.answer.evidence]


Act = Said | ReadBack | Answered


@dataclass(frozen=True, slots=True)
class Exchange:
    unfinished: Said | None = None  # the next turn may go on with it
    read_back: tuple[Span, ...] = ()
    read_back_may_be_callers: bool = False
    questions: tuple[Span, ...] = ()
    questions_age: int = 0
    correctable: frozenset[Tag] = frozenset()
    correction_age: int = 0

    def provisional(self) -> Iterator[Act]:
        """What holds if nothing more is said."""
        if self.unfinished:
            yield self.unfinished
        if self.read_back_may_be_callers and self.read_back:
            yield ReadBack(self.read_back)


class _Follower:
    """Works through one passage."""

    def __init__(self, exchange: Exchange, passage: Passage) -> None:
        self.state, self.passage = exchange, passage
        self.acts: list[Act] = []

    def run(self) -> None:
        from_caller = self.passage.role in ("caller", "unknown")
        self._age(from_caller)
        for span in self.passage.spans:
            if span.confidence < LEAST_CONFIDENCE:
                continue
            if self._is_statement(span):
                self._say(replace(span, tag=_AS_STATEMENT[span.tag]))
            elif span.tag.startswith("?"):
                self._ask(span)
            elif span.tag in _ANSWERS:
                if from_caller or self.passage.role_is_guessed:
                    self._answer(span)
            elif from_caller:
                self._say(span)
            else:
                self._hear_call_taker(span)
        if from_caller and len(self.passage.evidence.quote.split()) > 2:
            self._settle_read_back()

    def _is_statement(self, span: Span) -> bool:
        """Only a question mark or a known call-taker makes "she's not breathing" a question."""
        may_be_caller = self.passage.role_is_guessed or self.passage.role == "caller"
        return span.tag in _AS_STATEMENT and span.negated and may_be_caller and not span.asked

    def _set(self, **changes: object) -> None:
        self.state = replace(self.state, **changes)  # type: ignore[arg-type]

    def _age(self, from_caller: bool) -> None:
        state = self.state
        moved_on = not from_caller and len(self.passage.evidence.quote.split()) > SHORT_REMARK
        self._set(questions_age=state.questions_age + 1, correction_age=state.correction_age + 1)
        if moved_on or state.questions_age > PATIENCE:
            self._set(questions=())
        if state.correction_age >= PATIENCE:
            self._set(correctable=frozenset())
        if not from_caller or not self.passage.spans:
            self._finish_saying()

    def _finish_saying(self) -> None:
        if self.state.unfinished:
            self.acts.append(self.state.unfinished)
            self._set(unfinished=None)

    def _settle_read_back(self, answer: Span | None = None) -> None:
        if self.state.read_back:
            self.acts.append(ReadBack(self.state.read_back, answer))
            self._set(read_back=())

    def _ask(self, question: Span) -> None:
        self._finish_saying()
        self._settle_read_back()
        # One answer serves "Is he awake and breathing?".
        earlier = self.state.questions[-1:] if question.adjoins and question.tag != "?" else ()
        if earlier and (question.continues or earlier[0].tag in (question.tag, "?")):
            earlier = ()
        self._set(questions=(*earlier, question), questions_age=0, correctable=frozenset())

    def _answer(self, answer: Span) -> None:
        self._finish_saying()
        state = self.state
        self.acts += [Answered(question, answer) for question in state.questions]
        self._settle_read_back(answer)
        self._set(questions=tuple(each for each in state.questions if each.tag in _REQUESTS))
        if answer.tag == "no" and not self._is_yes_or_no(state.questions):
            self._open_correction()

    @staticmethod
    def _is_yes_or_no(questions: tuple[Span, ...]) -> bool:
        return any(each.tag not in _REQUESTS for each in questions)

    def _open_correction(self) -> None:
        self._set(correctable=PARTICULARS, correction_age=0)

    def _say(self, span: Span) -> None:
        if span.tag in PARTICULARS:
            self._settle_read_back()
        unfinished = self.state.unfinished
        if unfinished and (spans := _extended(unfinished.spans, span)):
            self._set(unfinished=replace(unfinished, spans=spans))
        else:
            if unfinished and span.tag == "fix" and span.adjoins:  # "1523, sorry"
                self._set(unfinished=replace(unfinished, corrects=PARTICULARS))
            self._finish_saying()
            asked_for = next((each.tag for each in self.state.questions[::-1]), None)
            self._set(unfinished=Said((span,), self.state.correctable, asked_for))
        self._set(correctable=self.state.correctable - {span.tag})
        if span.tag in ("name", "person", "num", "phone"):  # the request is met
            self._set(questions=tuple(q for q in self.state.questions if q.tag not in _REQUESTS))
        if span.tag == "fix":
            self._open_correction()

    def _hear_call_taker(self, span: Span) -> None:
        # A guess at the speaker weighs less than a tag that only a caller's words get.
        may_be_caller = self.passage.role_is_guessed and not span.asked
        is_answer = any(span.tag in _REQUESTS.get(each.tag, ()) for each in self.state.questions)
        unfinished = self.state.unfinished
        is_answer = is_answer or bool(unfinished and _extended(unfinished.spans, span))
        if span.tag in PARTICULARS and not (may_be_caller and is_answer):
            if self.passage.role_is_guessed and _contradicts(self.state.read_back, span):
                self._settle_read_back()  # two numbers in one voice: the first was the caller's
            earlier = self.state.read_back
            if earlier and earlier[-1].tag == span.tag == "phone" and not span.continues:
                span = replace(span, value=(earlier[-1].value + span.value)[-20:])
            spans = (*(each for each in earlier if each.tag != span.tag), span)
            requests = tuple(each for each in self.state.questions if each.tag in _REQUESTS)
            self._set(read_back=spans, read_back_may_be_callers=may_be_caller, questions=requests)
        elif may_be_caller or span.tag in ("person", "other", "age"):
            self._say(span)
        elif question := _AS_QUESTION.get(span.tag):
            self._ask(replace(span, tag=question))


def _contradicts(spans: tuple[Span, ...], span: Span) -> bool:
    is_new_number = span.tag == "num" and not span.continues
    return is_new_number and any(each.tag == "num" and each.value != span.value for each in spans)


def _extended(spans: tuple[Span, ...], span: Span) -> tuple[Span, ...] | None:
    """The spans with this one joined on, if it belongs with them."""
    last = spans[-1]
    if span.continues and span.tag == last.tag:
        quote = f"{last.evidence.quote} {span.evidence.quote}"
        evidence = last.evidence.model_copy(update={"quote": quote, "end": span.evidence.end})
        return (*spans[:-1], replace(span, evidence=evidence))
    is_new_part = span.tag in PLACE_TAGS and all(each.tag != span.tag for each in spans)
    if span.adjoins and last.tag in PLACE_TAGS and is_new_part:
        return (*spans, span)
    return None


def follow(exchange: Exchange, passage: Passage) -> tuple[Exchange, list[Act]]:
    follower = _Follower(exchange, passage)
    follower.run()
    return follower.state, follower.acts
