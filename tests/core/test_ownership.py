"""The ownership rule and its claims, with no target."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from varsmith.core.ownership.claims import Claim, read_claims, tagged, untagged, write_claims
from varsmith.core.ownership.rule import Existing, Key, Rules, decide, decide_release
from varsmith.language.problems import VarsmithError
from varsmith.model.manifest.targets import Policy

KEY = Key("terraform", "region")
RULES = Rules("default/app", "key")
OURS = Claim("default/app", "key", "wanted")
THEIRS = Claim("default/other", "key", "wanted")
OTHER_KEY = Claim("default/app", "another", "wanted")
STRATEGIES = ("tolerate", "reconcile", "ignore")


def action(wanted, held, **rules):
    decisions = decide({KEY: "wanted"} if wanted else {}, {KEY: held} if held else {}, RULES._replace(**rules))
    return decisions[0].action if decisions else "leave"


@pytest.mark.parametrize(
    ("wanted", "held", "actions"),
    [
        (True, None, "create create create"),
        (True, Existing(OURS), "leave leave leave"),
        (True, Existing(OURS._replace(digest="old")), "update update update"),
        (True, Existing(OURS._replace(digest="old"), intact=False), "update update update"),
        (True, Existing(OURS, intact=False), "revert revert keep"),
        (True, Existing(OURS, mislabelled=True), "update update update"),
        (True, Existing(OURS, readable=False, intact=None, mislabelled=True), "unverified unverified unverified"),
        (True, Existing(None), "adopt adopt adopt"),
        (True, Existing(None, readable=False), "conflict conflict conflict"),
        (True, Existing(THEIRS), "conflict conflict conflict"),
        (True, Existing(OTHER_KEY), "conflict conflict conflict"),
        (False, Existing(OURS), "delete delete delete"),
        (False, Existing(OURS, readable=False), "delete delete delete"),
        (False, Existing(None), "leave delete leave"),
        (False, Existing(None, readable=False), "leave conflict leave"),
        (False, Existing(THEIRS), "leave leave leave"),
        (False, Existing(OTHER_KEY), "foreign foreign foreign"),
    ],
)
def test_the_table(wanted, held, actions):
    assert [action(wanted, held, strategy=each) for each in STRATEGIES] == actions.split()


@pytest.mark.parametrize(
    ("wanted", "held", "rules", "expected"),
    [
        (False, Existing(OURS), {"prune": False}, "release"),
        (False, Existing(None), {"prune": False, "strategy": "reconcile"}, "leave"),
        (True, Existing(None, readable=False), {"adopt_unreadable": True}, "adopt"),
        (True, Existing(THEIRS), {"adopt_unreadable": True}, "conflict"),
        (True, Existing(THEIRS), {"take_over": True}, "adopt"),
        (True, Existing(OTHER_KEY), {"take_over": True}, "adopt"),
        (False, Existing(OTHER_KEY), {"take_over": True}, "delete"),
        (False, Existing(THEIRS), {"take_over": True, "strategy": "reconcile"}, "leave"),
        (True, Existing(OURS, readable=False, intact=None), {"rewrite_secrets": True}, "update"),
        (True, None, {"include": ["reg*"]}, "create"),
        (True, None, {"include": []}, "leave"),
        (True, None, {"include": ["REG*"]}, "leave"),
        (False, Existing(OURS), {"include": ["*"], "exclude": ["re?ion"]}, "leave"),
    ],
)
def test_policies_and_flags(wanted, held, rules, expected):
    assert action(wanted, held, **rules) == expected


def test_a_policy_is_inherited_field_by_field():
    policies = Policy(on_drift_strategy="reconcile", exclude=["a"], prune=False), None, Policy(exclude=[], adopt=True)
    assert RULES.under(*policies) == RULES._replace(
        strategy="reconcile", exclude=[], prune=False, adopt_unreadable=True
    )


def test_a_release_deletes_only_what_is_ours_and_within_the_globs():
    held = {Key("env", name): Existing(claim) for name, claim in {"a": OURS, "b": OURS, "c": None, "d": THEIRS}.items()}
    decisions = decide_release(held, RULES._replace(strategy="reconcile", exclude=["b"]))
    assert [(each.key.name, each.action) for each in decisions] == [("a", "delete"), ("b", "release")]


keys = st.builds(Key, st.sampled_from(["terraform", "env"]), st.sampled_from("abc"))
helds = st.builds(Existing, st.sampled_from([None, OURS, THEIRS, OTHER_KEY]), st.booleans(), st.none() | st.booleans())


@given(
    st.dictionaries(keys, st.sampled_from(["wanted", "new"])),
    st.dictionaries(keys, helds),
    st.sampled_from(STRATEGIES),
    st.booleans(),
)
def test_nothing_of_another_stack_and_no_unreadable_value_is_ever_written(wanted, held, strategy, prune):
    for key, done, _ in decide(wanted, held, RULES._replace(strategy=strategy, prune=prune, exclude=["c"])):
        assert key.name != "c"
        assert prune or done != "delete"
        if done.writes and key in held and held[key].claim != OURS:
            assert held[key].claim is None
            assert held[key].readable
            assert key in wanted or strategy == "reconcile"


@given(st.lists(st.sampled_from(["[varsmith:1 ", "[varsmith:9 ", "a b c", "]", "[", " ", "é\n", "x" * 300])))
def test_no_description_can_hide_or_forge_a_claim(parts):
    text = tagged("".join(parts), OURS, 512)
    description, claim = untagged(text)
    assert (claim, untagged(description)[1]) == (OURS, None)
    assert len(text) <= 512
    assert tagged(description, OURS, 512) == text


def test_a_claim_survives_typing_around_it_and_a_newer_format_is_refused():
    assert untagged(tagged("Where.", OURS, 512) + " Ask first.") == ("Where. Ask first.", OURS)
    assert read_claims(write_claims({"a": OURS, "b": THEIRS})) == {"a": OURS, "b": THEIRS}
    with pytest.raises(VarsmithError, match="newer Varsmith"):
        untagged("[varsmith:2 anything]")
