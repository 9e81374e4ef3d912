"""A report as JSON types."""

from typing import Any

from prefpolicy.measure.report.measurement import PeriodFigures, Rate
from prefpolicy.measure.report.periods import count_items
from prefpolicy.measure.report.report import (
    RepeatedInstruction,
    Report,
    RuleReport,
    UnruledCorrection,
)
from prefpolicy.measure.report.views.labels import OBSERVATIONAL


def as_dict(report: Report) -> dict[str, Any]:
    return {
        "rules": list(map(_rule, report.rules)),
        "unruled": list(map(_unruled, report.unruled)),
        "written": list(map(_repeated, report.repeated)),
        "corrections": report.corrections,
        "first": report.span.first[:10] or None,
        "last": report.span.last[:10] or None,
        "weeks": [monday.isoformat() for monday in report.calendar.mondays],
        "weekly": list(report.weekly),
        "note": OBSERVATIONAL,
    }


def _rule(each: RuleReport) -> dict[str, Any]:
    return {
        "id": each.rule.id,
        "verdict": each.verdict,
        "before": each.before.corrections,
        "after": each.after.corrections,
        "against": each.against,
        "undated": count_items(each.periods.corrections.undated),
        "unread": each.unread,
        "text": each.rule.sentence,
        "scope": each.rule.scope,
        "since": each.since,
        "reason": each.reason,
        "next": each.next_step,
        "notes": list(each.notes),
        "rates": {"before": _figures(each.before), "after": _figures(each.after)},
        "weekly": list(each.weekly),
    }


def _figures(figures: PeriodFigures) -> dict[str, Any]:
    return {
        "items": figures.total,
        "share": _rate(figures.share),
        "days": figures.days and round(figures.days, 1),
        "per_week": _rate(figures.per_week),
        "conversations": figures.conversations.read if figures.conversations else None,
        "per_conversation": _rate(figures.per_conversation),
    }


def _rate(rate: Rate | None) -> dict[str, float] | None:
    return {name: round(value, 4) for name, value in rate._asdict().items()} if rate else None


def _repeated(each: RepeatedInstruction) -> dict[str, Any]:
    return {
        "path": each.written.path,
        "line": each.written.line,
        "text": each.written.rule.text,
        "count": each.count,
        "since": each.since or None,
        "after": each.after,
    }


def _unruled(each: UnruledCorrection) -> dict[str, Any]:
    candidate = each.candidate
    return {
        "id": candidate.rule.id,
        "status": candidate.status,
        "reason": candidate.reason,
        "text": candidate.rule.sentence,
        "count": candidate.count,
        "said": [{"text": text, "count": count} for text, count in each.reasons],
        "weekly": list(each.weekly),
    }
