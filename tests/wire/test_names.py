import re

from hypothesis import example, given, settings
from hypothesis import strategies as st

from dagpod.wire.names import label_value, object_name

IDS = st.text(min_size=1, max_size=250) | st.text("aA_-.1", min_size=1, max_size=70)
seeded = settings(derandomize=True, database=None, deadline=None)


@seeded
@given(IDS)
@example("a" * 63)
@example("a" * 64)
@example("name\n")
def test_any_id_gives_a_valid_name_and_label_that_stay_as_they_are(identifier):
    name, label = object_name(identifier), label_value(identifier)
    assert re.fullmatch(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?", name)
    assert re.fullmatch(r"([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]", label)
    assert max(len(name), len(label)) <= 63
    assert (object_name(name), label_value(label)) == (name, label)


@seeded
@given(IDS)
def test_ids_that_differ_only_in_case_punctuation_or_their_ends_stay_distinct(identifier):
    twins = {identifier, identifier.swapcase(), identifier.replace("_", "-"), identifier + "a", identifier + "_"}
    assert len({*map(object_name, twins)}) == len({*map(label_value, twins)}) == len(twins)
