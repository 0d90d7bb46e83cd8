"""In plain words: how good a model is, what it confuses, and what to record more of."""

from collections import Counter
from collections.abc import Iterator, Sequence

from kinact_core.protocol.messages import IDLE
from kinact_core.protocol.scorecard import ActionResult, Advice, Confusion, Scorecard
from kinact_training.data.holdout import Holdout
from kinact_training.data.segments import by_action
from kinact_training.evaluation.measures import Tally, overlapping
from kinact_training.evaluation.outcomes import ActionScore, Outcome, by_label, tally

_WEAK = "Weak"
_GOOD_F1 = 0.9
_USABLE_F1 = 0.75
_WEAK_ACTION_F1 = 0.8
_ENOUGH_TAKES = 5  # of each action; also the fewest set aside that get a grade
_SURE_TAKES = 20  # with fewer set aside, the figures are only rough
_ENOUGH_PEOPLE = 3
_ENOUGH_IDLE_SECONDS = 120
_MANY_FALSE_EVENTS = 0.5  # a minute
_MAX_LISTED = 5


def verdict(aside: Sequence[Outcome], other: Sequence[Outcome], holdout: Holdout) -> str:
    """A few lines, from the outcomes of what was set aside, and of other movement."""
    labels = list(by_action(holdout.segments))
    scores = by_label(aside, labels)
    total = _total(scores)
    own = tally(aside, labels)
    lines = [
        f"{_grade(total)}: it found {total.right} of the {_count(total.spans, 'take')} set aside, "
        f"with {_count(total.wrong, 'wrong event')} (event F1 {total.f1:.2f}).",
        _false_events(own, among_others=tally(other, labels)),
    ]
    if decision_point := own.measures()["decision_point"]:
        lines.append(f"It typically decides {decision_point:.0%} of the way into an action.")
    lines += _basis(holdout, total.spans)
    untested = [label for label, score in scores.items() if not score.spans]
    if untested:
        lines.append(f"Not tested, as none of their takes was set aside: {_listed(untested)}.")
    card = scorecard(aside, holdout)
    mistakes = [
        f"{each['label']} for {each['mistaken_for']} "
        f"({each['count']} of {scores[each['label']].spans})"
        for each in card["confusions"]
    ]
    if mistakes:
        lines.append(f"It mistook {_listed(mistakes)}.")
    elif len(scores) > 1:
        lines.append("It took no action for another.")
    lines += [advice["text"] for advice in card["advice"]]
    return "\n".join(lines)


def scorecard(aside: Sequence[Outcome], holdout: Holdout) -> Scorecard:
    labels = list(by_action(holdout.segments))
    scores = by_label(aside, labels)
    return {
        "grade": _grade(_total(scores)),
        "actions": action_results(scores),
        "confusions": _confusions(aside),
        "new_people": holdout.names if holdout.unit == "people" else [],
        "advice": [*_advice_on_takes(scores, holdout), *_advice_on_silence(aside, labels, holdout)],
    }


def action_results(scores: dict[str, ActionScore]) -> list[ActionResult]:
    return [
        {"label": label, "takes": score.spans, "hits": score.right, "false_events": score.wrong}
        for label, score in scores.items()
    ]


def is_weak(verdict: str) -> bool:
    return verdict.startswith(_WEAK)


def _total(scores: dict[str, ActionScore]) -> ActionScore:
    return ActionScore(
        spans=sum(score.spans for score in scores.values()),
        events=sum(score.events for score in scores.values()),
        right=sum(score.right for score in scores.values()),
    )


def _grade(total: ActionScore) -> str:
    if total.spans < _ENOUGH_TAKES:
        return "Too few takes to grade"
    if total.f1 >= _GOOD_F1:
        return "Good"
    if total.f1 >= _USABLE_F1:
        return "Usable"
    return _WEAK


def _false_events(own: Tally, among_others: Tally) -> str:
    text = (
        f"False events a minute: {own.false_events_per_minute:.1f} in the "
        f"{_duration(own.seconds)} set aside"
    )
    if not among_others.seconds:
        return f"{text}. Other movements were not tried, as nearly all resemble an action."
    rate = among_others.false_events_per_minute
    return f"{text}, and {rate:.1f} among other movements done back to back."


def _basis(holdout: Holdout, takes: int) -> Iterator[str]:
    """What the figures rest on."""
    if holdout.unit == "people":
        yield f"These figures are for people that it had not seen: {_listed(holdout.names)}."
    else:
        yield (
            "These figures are for people that it has seen, as it could not set whole people "
            "aside. Expect less with other people."
        )
        segments = holdout.segments
        unnamed = {each.file for each in segments if each.label != IDLE and not each.person}
        if unnamed and any(segment.person for segment in segments):
            yield f"people.csv does not name the person in {_listed(sorted(unnamed))}."
    if takes < _SURE_TAKES:
        yield "It then learnt from those takes too. So few takes give only a rough idea."
    else:
        yield "It then learnt from those takes too."


def _confusions(aside: Sequence[Outcome]) -> list[Confusion]:
    """By the event that a take gave. If it gave none, by what it looked most like."""
    counts: Counter[tuple[str, str]] = Counter()
    for outcome in aside:
        pairs = list(overlapping(outcome.events, outcome.spans))
        guesses = [take.guess for take in outcome.takes if take.label != IDLE]
        for span, guess in zip(outcome.spans, guesses, strict=True):
            given = {event["label"] for event, touched in pairs if touched is span}
            nearest = "no action" if guess in (IDLE, span.label) else guess
            if span.label not in given:
                counts[span.label, min(given, default=nearest)] += 1
    return [
        {"label": label, "mistaken_for": other, "count": count}
        for (label, other), count in counts.most_common()
    ]


def _advice_on_takes(scores: dict[str, ActionScore], holdout: Holdout) -> Iterator[Advice]:
    weak = [label for label, score in scores.items() if score.spans and score.f1 < _WEAK_ACTION_F1]
    if weak:
        weak.sort(key=lambda label: scores[label].f1)
        text = f"Record more of {_listed(weak)}, where it is weakest."
        yield Advice(need="takes", labels=weak, text=text)

    scarce = [
        label
        for label, takes in by_action(holdout.segments).items()
        if len(takes) < _ENOUGH_TAKES and label not in weak
    ]
    if scarce:
        text = f"Record more of {_listed(scarce)}: aim for {_ENOUGH_TAKES} takes or more of each."
        yield Advice(need="takes", labels=scarce, text=text)

    people = {segment.person for segment in holdout.segments} - {None}
    if not people:
        text = "Record other people too, and say in a people.csv whose each file is."
        yield Advice(need="people", labels=[], text=text)
    elif len(people) < _ENOUGH_PEOPLE:
        yield Advice(need="people", labels=[], text="Record other people too.")


def _advice_on_silence(
    aside: Sequence[Outcome], labels: list[str], holdout: Holdout
) -> Iterator[Advice]:
    idle_seconds = sum(segment.seconds for segment in holdout.segments if segment.label == IDLE)
    if idle_seconds < _ENOUGH_IDLE_SECONDS:
        text = "Record a few minutes of idle time, in which people do anything but these actions."
        yield Advice(need="idle", labels=[], text=text)
        return
    idle = [outcome for outcome in aside if not outcome.spans]
    rates = {label: tally(idle, [label]).false_events_per_minute for label in labels}
    if sum(rates.values()) > _MANY_FALSE_EVENTS:
        worst = max(rates, key=rates.__getitem__)
        text = (
            f"Your idle time sets off {worst} most. Check that nobody does it there, and then "
            "train with a higher --caution."
        )
        yield Advice(need="caution", labels=[worst], text=text)


def _duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 120 else f"{seconds / 60:.0f} minutes"


def _count(number: int, noun: str) -> str:
    """As in "no take", "1 take" and "2 takes"."""
    if number == 0:
        return f"no {noun}"
    if number == 1:
        return f"1 {noun}"
    return f"{number} {noun}s"


def _listed(items: list[str]) -> str:
    text = ", ".join(items[:_MAX_LISTED])
    if len(items) > _MAX_LISTED:
        text += f", and {len(items) - _MAX_LISTED} more"
    return text
