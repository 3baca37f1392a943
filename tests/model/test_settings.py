from types import UnionType
from typing import Union, get_args, get_origin, get_type_hints

import pytest

from goldengit.model.settings import SETTINGS_SCHEMA, Section, Settings

JSON_TYPES = {"int": "integer", "float": "number", "bool": "boolean", "str": "string"}
JSON_TYPES |= {"Sequence": "array", "Mapping": "object"}


def require_same(view, schema):
    hints = get_type_hints(view)
    entries = {"slices", "waivers", "scorers"} if view is Settings else set()  # test_views.py has those.
    assert hints.keys() | entries == schema["properties"].keys()
    for name, hint in hints.items():
        part = SETTINGS_SCHEMA.resolve(schema["properties"][name])
        choices = get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]
        kinds = [get_origin(each) or each for each in choices if each is not type(None)]
        is_section = issubclass(kinds[0], Section)
        has_value = "default" in part or name in schema.get("required", ())
        has_value |= is_section and "required" not in part
        assert (type(None) not in choices) == has_value, name
        if is_section:
            require_same(kinds[0], part)
        else:
            assert [JSON_TYPES[kind.__name__] for kind in kinds] in ([part["type"]], part["type"]), name


def test_the_typed_view_is_the_schema():
    require_same(Settings, SETTINGS_SCHEMA.root)


def test_a_setting_is_its_value_or_its_default():
    settings = Settings({"gate": {"drop": False}, "judge": {"base_url": "http://localhost", "model": "j"}})
    assert (settings.gate.drop, settings.gate.alpha, settings.policy.reviewers) == (False, 0.025, 1)
    assert (settings.judge.parameters, Settings().judge) == ({"temperature": 0}, None)
    with pytest.raises(AttributeError):
        settings.get("gate.alhpa")
