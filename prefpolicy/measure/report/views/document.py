"""A report as JSON types."""

from typing import Any

from prefpolicy.measure.report.conduct import Conduct
from prefpolicy.measure.report.coverage import TimeSpan
from prefpolicy.measure.report.measurement import PeriodFigures, Rate
from prefpolicy.measure.report.periods import count_items
from prefpolicy.measure.report.report import (
    Praise,
    RepeatedInstruction,
    Report,
    RuleReport,
    UnruledCorrection,
)
from prefpolicy.measure.report.rewrites import RewrittenWork
from prefpolicy.measure.report.views.labels import OBSERVATIONAL
from prefpolicy.store.clock import stamp


def as_dict(report: Report) -> dict[str, Any]:
    return {
        "rules": list(map(_rule, report.rules)),
        "unruled": list(map(_unruled, report.unruled)),
        "written": list(map(_repeated, report.repeated)),
        "rewritten": list(map(_rewritten, report.rewritten)),
        "praise": _praise(report.praise),
        "praised_settings": [
            {"id": rule.id, "text": rule.sentence, "scope": rule.scope, "praise": _praise(praise)}
            for rule, praise in report.praised_settings
        ],
        "corrections": report.corrections,
        **_days(report.span),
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
        "praise": _praise(each.praise),
        "text": each.rule.sentence,
        "scope": each.rule.scope,
        "since": each.since,
        "reason": each.reason,
        "next": each.next_step,
        "notes": list(each.notes),
        "occasions": each.conduct and _occasions(each.conduct),
        "rates": {"before": _figures(each.before), "after": _figures(each.after)},
        "weekly": list(each.weekly),
    }


def _occasions(conduct: Conduct) -> dict[str, Any]:
    return {
        "before": conduct.before._asdict(),
        "after": conduct.after._asdict(),
        "between": conduct.between._asdict(),
        "summary": conduct.summary,
        "latest": [{"time": stamp(each.time), "place": each.place} for each in conduct.latest],
    }


def _days(span: TimeSpan) -> dict[str, str | None]:
    return {"first": span.first[:10] or None, "last": span.last[:10] or None}


def _praise(praise: Praise) -> dict[str, Any]:
    return {"count": praise.times, **_days(praise.span)}


def _rewritten(each: RewrittenWork) -> dict[str, Any]:
    return {
        "kind": each.kind or None,
        "project": each.project or None,
        "count": each.rewritten,
        "drafts": each.drafts,
        **_days(each.span),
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
        "graduate": each.graduate_command or None,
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
