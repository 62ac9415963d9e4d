"""Families of settings that a file chooses among by `kind`, and that users can add to."""

import logging
import re
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, get_args, get_origin

from pydantic import GetJsonSchemaHandler, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import core_schema

from orndroids.base.errors import InputError, suggest
from orndroids.base.settings import KeyProblem, Settings, normalise_key, problems


class Registered(Settings):
    """The base of a family, such as Behaviour or Sensor, which subclasses this directly.

    Defining a further subclass registers it: scene files then know it by its name in snake_case,
    which is its `kind`.
    """

    kind: ClassVar[str]
    kinds: ClassVar[dict[str, Any]]  # The family's classes, by kind.
    other_names: ClassVar[tuple[str, ...]] = ()  # Those that are built in, but are no class's.
    listed: ClassVar[bool] = True  # Whether scene files may name it.
    usual_kind: ClassVar[str | None] = None  # What a table without `kind` means.

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.kind = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()
        if Registered in cls.__bases__:
            cls.kinds = {}
        if not cls.listed:
            return
        built_in = [kind for kind, member in cls.kinds.items() if member.is_built_in()]
        taken = map(normalise_key, (*built_in, *cls.shorthands(), *cls.other_names))
        if normalise_key(cls.kind) in taken:  # Other scenes still need the built-in.
            if cls.is_built_in():
                raise TypeError(f'{cls.__module__}: another built-in is "{cls.kind}". Rename one.')
            message = 'Warning: "%s" is built in, so scene files call your %s "my_%s".'
            logging.getLogger("orndroids").warning(message, cls.kind, cls.__name__, cls.kind)
            cls.kind = f"my_{cls.kind}"
        is_abstract = Registered in cls.__bases__ or cls.kind.startswith("_")
        if cls.kind == cls.usual_kind or not is_abstract:
            cls.kinds[cls.kind] = cls

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise InputError(
                f"{type(self).__name__}.{name} cannot be assigned. Declare a setting as an "
                "annotated field, and keep what changes with group.remember."
            )
        super().__setattr__(name, value)

    @classmethod
    def is_built_in(cls) -> bool:
        """Whether the class is Orndroids' own, and not a user's."""
        return cls.__module__.startswith("orndroids.")

    @classmethod
    def namesake_note(cls, name: str) -> str:
        """If a user's class has this built-in's name, a sentence on which is meant. Else ""."""
        for kind, member in cls.kinds.items():
            if normalise_key(member.__name__) == normalise_key(name) != normalise_key(kind):
                return f'"{name}" means the built-in. For your {member.__name__}, write "{kind}".'
        return ""

    @classmethod
    def shorthands(cls) -> dict[str, dict[str, Any]]:
        """Further names, and the table that each stands for."""
        return {}

    @classmethod
    def parse(cls, given: Any) -> Self:
        """A member of the family, from itself, from a kind's name or from a table."""
        if isinstance(given, cls):
            return given
        if isinstance(given, str):
            given = {"kind": given}
        if isinstance(given, type) and issubclass(given, cls):
            raise ValueError(f"this is a class. Write {given.__name__}(), with brackets.")
        if not isinstance(given, Mapping):
            raise ValueError('must be a name, or a table such as { kind = "…" }.')
        keys = {key: value for key, value in given.items() if normalise_key(str(key)) != "kind"}
        named = [value for key, value in given.items() if key not in keys]
        name = str(named[0]) if named else cls.usual_kind or ""
        if normalise_key(name) in cls.shorthands():
            return cls.parse(cls.shorthands()[normalise_key(name)] | keys)
        for kind, member in cls.kinds.items():
            if normalise_key(kind) == normalise_key(name):
                try:
                    return member.model_validate(keys)
                except ValidationError as error:
                    if not (note := cls.namesake_note(name)):
                        raise
                    path, why = problems(error)[0]
                    raise KeyProblem(path, f"{why} {note}") from None
        fault = f'"{name}" is unknown.' if name else "this is missing."
        fix = " A kind of your own needs --plugin FILE.py."
        for family in Registered.__subclasses__():
            if name in (*family.kinds, *family.shorthands()):
                own, other = cls.__name__.lower(), family.__name__.lower()
                fault, fix = f'"{name}" is a kind of {other}, not of {own}.', ""
        raise KeyProblem(
            ("kind",), f"{fault} {suggest(name, [*cls.kinds, *cls.shorthands()])}{fix}"
        )


class AnyOf:
    """Annotates a field that holds any member of a family: `Annotated[Brain, AnyOf(Brain)]`."""

    def __init__(self, family: type[Registered], names: bool = False) -> None:
        self.family, self.names = family, names  # With `names`, text stays text.

    def _read(self, given: Any) -> Any:
        return given if self.names and isinstance(given, str) else self.family.parse(given)

    @staticmethod
    def _write(member: Any, info: Any) -> Any:
        if isinstance(member, str):
            return member
        options = {"exclude_unset": info.exclude_unset, "exclude_none": info.exclude_none}
        return {"kind": member.kind, **member.model_dump(mode=info.mode, **options)}

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        writer = core_schema.plain_serializer_function_ser_schema(self._write, info_arg=True)
        return core_schema.no_info_plain_validator_function(self._read, serialization=writer)

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        # Left open, since plugins add kinds.
        built_in = [kind for kind, member in self.family.kinds.items() if member.is_built_in()]
        kind = {"type": "string", "examples": built_in}
        return {"anyOf": [kind, {"type": "object", "properties": {"kind": kind}}]}


def family_of(field: FieldInfo) -> type[Registered] | None:
    """The family whose members a setting holds, if any."""
    return next((mark.family for mark in field.metadata if isinstance(mark, AnyOf)), None)


def choices_of(field: FieldInfo) -> tuple[str, ...]:
    """The words that a setting may be: a Literal's, or the kinds of its family."""
    if family := family_of(field):
        return tuple(family.kinds)
    return get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
