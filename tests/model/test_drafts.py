"""The manifests that Varsmith writes read back as what was meant."""

from hypothesis import given
from hypothesis import strategies as st

from varsmith.language.formats.yaml import read_yaml
from varsmith.language.places import Document
from varsmith.language.values.value import from_plain
from varsmith.model.drafts import Draft, write_drafts

TEXT = st.text() | st.sampled_from(["no", "1.30", "null", "~", "a: b", "${x}", "<<", "x " * 80, 'it\'s "so"'])
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
    max_leaves=12,
)


@given(DATA, TEXT)
def test_any_data_and_any_comment(data, comment):
    draft = Draft("VarLayer", "layer", {"values": {"x": data}}, comments=(comment,))
    documents = read_yaml(Document(write_drafts([draft, draft], [comment])))
    assert [each.same(from_plain(draft.data())) for each in documents] == [True, True]
