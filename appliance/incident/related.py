"""Suggests which recent calls are about one event. It never merges or drops a call."""

from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, count, islice
from statistics import fmean
from typing import get_args

from appliance.domain.assessment import Assessment, Urgency
from appliance.domain.places import Place, RelatedCall, Relation
from appliance.incident import kinship
from appliance.incident.kinship import Key, Report

MOST_CALLS = 5000
MOST_LISTED = 50
_COMPARED = 5  # members from each end of a group
_LOYALTY = 1.5
_COMPARED_BY_NAME = 15  # more, since only some of them are on its street
_BY_SIZE = 0.5
_GROUPS_A_KEY = 12
_URGENCIES: tuple[Urgency, ...] = get_args(Urgency)  # the most urgent first


def _facts(assessment: Assessment) -> list[str]:
    """What a dispatcher would want to be told that a call is the first to say."""
    facts = [f"alert:{alert.kind}" for alert in assessment.alerts]
    if assessment.type.value not in (None, "unknown"):
        facts.append(f"type:{assessment.type.value}")
    facts += [f"weapon:{weapon}" for weapon in assessment.weapons.value or ()]
    facts += ["unconscious"] * (assessment.conscious.value is False)
    facts += ["not_breathing"] * (assessment.breathing.value is False)
    if urgency := assessment.urgency.value:  # a critical call has told that it is high, too
        facts += [f"urgency:{level}" for level in _URGENCIES[_URGENCIES.index(urgency) : -1]]
    return list(dict.fromkeys(facts))


@dataclass(eq=False)
class _Group:
    id: str
    members: OrderedDict[str, Report] = field(default_factory=OrderedDict)
    tellers: dict[str, OrderedDict[str, None]] = field(default_factory=dict)  # of each fact
    latest: float = float("-inf")

    def others(self, call_id: str, from_each_end: int) -> dict[str, Report]:
        first = (each for each in self.members if each != call_id)
        last = (each for each in reversed(self.members) if each != call_id)
        ends = chain(islice(first, from_each_end), reversed(list(islice(last, from_each_end))))
        return {each: self.members[each] for each in ends}

    def tell(self, call_id: str, before: list[str], now: list[str]) -> None:
        for fact in set(before) - set(now):
            del self.tellers[fact][call_id]
            if not self.tellers[fact]:
                del self.tellers[fact]
        for fact in now:
            self.tellers.setdefault(fact, OrderedDict()).setdefault(call_id)

    def score(self, call_id: str, report: Report) -> float:
        """The mean over members, so that a group cannot creep down a street call by call."""
        quiet = max(0.0, report.at - self.latest)
        measured: list[float] = []
        vague: list[float] = []
        for other in self.others(
            call_id, _COMPARED if report.point else _COMPARED_BY_NAME
        ).values():
            if kinship.are_different_flats(report, other):
                return 0.0
            if near := kinship.nearness(report, other):
                score = kinship.kinship(report, other, near, quiet)
                (vague if near.metres is None else measured).append(score)
        return fmean(measured or vague or [0.0])


@dataclass
class _Call:
    group: _Group
    keys: list[Key] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)


class RecentCalls:
    """For one thread. The cost of an update does not grow with the number of calls."""

    def __init__(self, most_calls: int = MOST_CALLS) -> None:
        self._most_calls = most_calls
        self._calls: OrderedDict[str, _Call] = OrderedDict()
        self._groups: dict[str, _Group] = {}
        # The groups with calls under each key, and how many; the latest is last.
        self._filed: dict[Key, OrderedDict[_Group, int]] = {}

    def __len__(self) -> int:
        return len(self._calls)

    def update(self, call_id: str, at: float, place: Place, assessment: Assessment) -> Relation:
        """Call it on each revision. `at` is when the call began, in seconds on any one clock."""
        report = Report.of(at, place, assessment)
        if not report.keys():
            self.forget(call_id)
            return Relation()
        self._expire(at, call_id)
        group = self._choose(call_id, report)
        if call_id in self._calls and self._calls[call_id].group is not group:
            self.forget(call_id)
        call = self._calls.setdefault(call_id, _Call(group))
        self._groups[group.id] = group
        group.members[call_id] = report
        group.latest = max(group.latest, at)
        self._file(call_id, call, report.keys(), _facts(assessment))
        related = list(self._related(call_id, call, report))
        return Relation(group=group.id, size=len(group.members), calls=related)

    def forget(self, call_id: str) -> None:
        if call := self._calls.pop(call_id, None):
            self._file(call_id, call, [], [])
            del call.group.members[call_id]
            if not call.group.members:
                del self._groups[call.group.id]

    def _expire(self, now: float, keep: str) -> None:
        # Twice the reach, since a group outlives it for as long as calls keep coming.
        horizon = now - 2 * kinship.longest_seconds()
        while self._calls:
            oldest, call = next(iter(self._calls.items()))
            is_full = len(self._calls) >= self._most_calls and keep not in self._calls
            if not is_full and call.group.members[oldest].at >= horizon:
                return
            self.forget(oldest)

    def _choose(self, call_id: str, report: Report) -> _Group:
        own = self._calls[call_id].group if call_id in self._calls else None
        if own and own.members[call_id] == report and len(own.members) > 1:
            return own  # it moves only when its own words change: suggestions must not jump about
        around = (reversed(self._filed.get(key, {})) for key in report.keys(around=1))
        groups = dict.fromkeys(group for each in around for group in islice(each, _GROUPS_A_KEY))
        # Of two groups that fit, the larger: otherwise one event grows two.
        scores = {g: g.score(call_id, report) * len(g.members) ** _BY_SIZE for g in groups}
        if own in scores:
            scores[own] *= _LOYALTY
        if scores and scores[best := max(scores, key=scores.__getitem__)] > 0:
            return best
        if own and len(own.members) == 1:
            return own
        ids = chain([call_id], (f"{call_id}-{n}" for n in count(2)))
        return _Group(next(each for each in ids if each not in self._groups))

    def _file(self, call_id: str, call: _Call, keys: list[Key], facts: list[str]) -> None:
        group = call.group
        for key in call.keys:
            filed = self._filed[key]
            filed[group] -= 1
            if not filed[group]:
                del filed[group]
            if not filed:
                del self._filed[key]
        for key in keys:
            filed = self._filed.setdefault(key, OrderedDict())
            filed[group] = filed.pop(group, 0) + 1
        group.tell(call_id, call.facts, facts)
        call.keys, call.facts = keys, facts

    def _related(self, call_id: str, call: _Call, report: Report) -> Iterator[RelatedCall]:
        group = call.group
        news = [fact for fact in call.facts if next(iter(group.tellers[fact])) == call_id]
        urgencies = [fact for fact in news if fact.startswith("urgency:")]
        adds = [fact for fact in news if fact not in urgencies[1:]]
        if next(iter(group.members)) == call_id:
            adds = []
        for other_id, other in group.others(call_id, MOST_LISTED // 2).items():
            if kinship.are_different_flats(report, other):
                continue
            near = kinship.nearness(report, other)
            why = [near.why if near else "same group", *["same type"] * (report.type == other.type)]
            is_measured = near and near.metres is not None and report.point and other.point
            metres = round(near.metres or 0) if near and is_measured else None
            yield RelatedCall(call_id=other_id, why=why, metres=metres, adds=adds)
