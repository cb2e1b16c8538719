import json
import shlex
from urllib.parse import quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagpod.sdk.runtime.masking import MaskedStream, Masker, mask_secret, redact

SECRETS = st.lists(st.text("abé", min_size=3, max_size=6), min_size=1, max_size=3)


def knowing(*secrets):
    masker = Masker()
    for secret in secrets:
        masker.add(secret)
    return masker


@settings(derandomize=True, max_examples=400, deadline=None)
@given(SECRETS, st.data())
def test_exactly_the_secrets_are_hidden_however_the_text_is_cut(secrets, data):
    text = "".join(data.draw(st.lists(st.sampled_from([*secrets, *"abé\n"]), max_size=12)))
    cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=8)))
    stream = MaskedStream(knowing(*secrets))
    output = "".join(stream.feed(text[start:end]) for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
    output += stream.feed("", final=True)

    hidden = {i + j for s in secrets for i in range(len(text)) if text.startswith(s, i) for j in range(len(s))}
    assert output.replace("*", "") == "".join(letter for i, letter in enumerate(text) if i not in hidden)
    assert output == knowing(*secrets).mask(text)


def test_only_the_possible_start_of_a_secret_is_held_back():
    stream = MaskedStream(knowing("hunter2"))
    assert [stream.feed(piece) for piece in ("done\n", "the hunt", "ed one")] == ["done\n", "the ", "hunted one"]


@pytest.mark.parametrize("spell", [str, repr, json.dumps, shlex.quote, quote_plus, lambda text: repr(text.encode())])
def test_a_secret_is_hidden_in_its_escaped_spellings(spell):
    secret = "left'\"\\ é/\nright"
    mask_secret(secret)
    assert redact(spell(secret)).strip("b'\"") == "***"


def test_in_a_dictionary_only_sensitive_names_count():
    mask_secret({"region": "north", "nested": {"api_key": ["first", "second"]}})
    assert redact("north first second") == "north *** ***"
    assert redact({"DB_PASSWORD": "never seen", "user": "ada"}) == {"DB_PASSWORD": "***", "user": "ada"}
