"""The layers made for units give each stack exactly its own entries."""

from hypothesis import given
from hypothesis import strategies as st

from varsmith.providers.common.importing.layering import Key
from varsmith.providers.terragrunt.layering import layers_for
from varsmith.providers.terragrunt.marks import pieces

LABELS = st.tuples(st.sampled_from(["dev", "prod"]), st.sampled_from(["eu", "us", "prod"]), st.sampled_from("abc"))
ENTRIES = st.dictionaries(
    st.sampled_from([Key("input", "x"), Key("input", "y"), Key("vars", "z")]),
    st.sampled_from(["1", "2", "app-dev", "app-prod", "eu/a"]),
)


def filled(text, labels):
    return "".join(piece if isinstance(piece, str) else labels[piece.label] for piece in pieces(text))


@given(st.dictionaries(LABELS, ENTRIES, min_size=1))
def test_each_stack_ends_up_with_its_own(units):
    labels = [dict(zip(("env", "region", "component"), values, strict=True)) for values in units]
    layers = layers_for(labels, list(units.values()))
    for own, wanted in zip(labels, units.values(), strict=True):
        taken = [layer for layer in layers if set(layer.selector) <= own.items()]
        offers = [(key, layer.reach) for layer in taken for key in layer.entries]
        assert len(offers) == len(set(offers))
        assert sum(key.field == "vars" for key, _ in offers) <= 1
        assert {key: filled(text, own) for layer in taken for key, text in layer.entries.items()} == wanted


def test_the_usual_value_goes_low_and_a_name_is_said_once():
    labels = [{"env": env} for env in ("dev", "qa", "prod")]
    size, name = Key("input", "size"), Key("input", "name")
    entries = [{size: 9 if each["env"] == "prod" else 1, name: f"db-{each['env']}"} for each in labels]
    everyone, prod = layers_for(labels, entries)
    assert (everyone.selector, everyone.entries[size], filled(everyone.entries[name], {"env": "new"})) == (
        (),
        1,
        "db-new",
    )
    assert (prod.selector, prod.entries) == ((("env", "prod"),), {size: 9})
