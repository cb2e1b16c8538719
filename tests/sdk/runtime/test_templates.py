from collections import namedtuple
from types import SimpleNamespace

import jinja2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagpod.sdk.runtime import templates

CONTEXT = {"ds": "2024-03-15", "tricky": "{{ ds }}\n"}
PIECES = [
    "{{ ds }}",
    "{{tricky}}",
    "{{ other }}",
    "{{ none }}",
    "{",
    "}",
    "%",
    "#",
    "\n",
    "\r",
    " ",
    "a",
    "\x0c",
    "\u2028",
]


def outcome(text, env):
    try:
        return templates.render(text, CONTEXT, jinja_env=env)
    except jinja2.TemplateError as error:
        return type(error)


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_a_string_renders_the_same_with_and_without_jinja(text):
    assert outcome(text, None) == outcome(text, templates.environment(None))


def test_containers_keep_their_types_and_nested_objects_are_rendered_once():
    point = namedtuple("point", "x y")
    inner = SimpleNamespace(template_fields=["text", "owner"], text="{{ tricky }}", other="{{ ds }}")
    outer = SimpleNamespace(template_fields=["value"], value=[inner, inner, point("{{ ds }}", 1), {"{{ ds }}"}])
    inner.owner = outer
    templates.render_fields(outer, CONTEXT)
    assert outer.value[2:] == [point("2024-03-15", 1), {"2024-03-15"}]
    assert (inner.text, inner.other) == ("{{ ds }}\n", "{{ ds }}")


def test_a_literal_is_not_rendered():
    assert templates.render([templates.literal("{{ ds }}")], CONTEXT) == ["{{ ds }}"]


def test_native_rendering_refuses_an_undefined_name():
    with pytest.raises(jinja2.UndefinedError):
        templates.render("{{ ghost }}", CONTEXT, SimpleNamespace(render_template_as_native_obj=True))
