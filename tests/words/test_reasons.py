"""A rejection or an edit with a reason supports one rule, be it the call's or the words'."""

import json

from tests.support.words import said

EUROS = "We bill in euros, not dollars"


def edits(tool):
    before, after = (json.dumps({"currency": name}) for name in ("USD", "EUR"))
    return said(EUROS, event_type="edited", tool=tool, before_json=before, after_json=after) * 3


def rejections(*reasons):
    call = json.dumps({"to": "all@example.com"})
    return said(*reasons, event_type="rejected", tool="send", before_json=call)


def test_edits_to_two_tools_keep_their_own_evidence_despite_one_reason(propose):
    [first] = propose(edits("pay"))
    found = propose(edits("pay") + edits("refund"))
    assert {each["match"]["tool"]: each["count"] for each in found} == {"pay": 3, "refund": 3}
    assert first["id"] in {each["id"] for each in found}


def test_a_reason_for_some_of_a_rules_rejections_is_quoted_in_that_rule(scan):
    [found] = scan(rejections(*["Never announce unreleased features"] * 3, "no", "no", "no"))
    assert (found["status"], found["count"]) == ("ready", 6)
    assert found["text"].endswith('("Never announce unreleased features").')


def test_a_plain_no_rules_out_the_call_and_is_no_rule_itself(scan):
    [found] = scan(rejections("too risky") * 3)
    assert (found["status"], found["text"][:18]) == ("ready", "Do not call `send`")
