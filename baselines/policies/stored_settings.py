"""A team's settings in its file, which holds no code and names none."""

from collections.abc import Mapping

from baselines.storage import Json, plain_data

_MISSING = "your own {}, which must be passed again"


def without_code(settings: Mapping[str, object]) -> dict[str, Json]:
    """`settings` as JSON data, with a note in place of each function, rule and "module:name"."""
    plain = {
        name: plain_data(name, value, lambda place, _: _MISSING.format(place))
        for name, value in settings.items()
    }
    return {name: _without_names(name, value) for name, value in plain.items()}


def has_code(settings: Mapping[str, object]) -> bool:
    """Whether `settings` hold or name any of the user's code."""
    return bool(_note_in(without_code(settings)))


def require_code(settings: Mapping[str, object]) -> None:
    """Raise if a note still stands in for some of the user's code."""
    for name, value in settings.items():
        if note := _note_in(value):
            raise ValueError(f"this team was trained with {note}: give {name}=...")


def without_notes(settings: Mapping[str, Json]) -> dict[str, Json]:
    """`settings` less every note that stands in for the user's code, at any depth."""
    return {
        name: without_notes(value) if isinstance(value, Mapping) else value
        for name, value in settings.items()
        if isinstance(value, Mapping) or not _note_in(value)
    }


def _without_names(place: str, value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _without_names(f"{place}[{key!r}]", each) for key, each in value.items()}
    is_name = isinstance(value, str) and ":" in value and not _note_in(value)
    return _MISSING.format(place) if is_name else value


def _note_in(value: object) -> str:
    if isinstance(value, Mapping):
        return next(filter(None, map(_note_in, value.values())), "")
    before, after = _MISSING.split("{}")
    is_note = isinstance(value, str) and value.startswith(before) and value.endswith(after)
    return str(value) if is_note else ""
