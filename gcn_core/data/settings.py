"""A setting is declared once, with its range and its help. Widgets, links, flags and files follow from it."""

from __future__ import annotations

import dataclasses
import numbers
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np

from ..errors import InputError

Value = bool | int | float | str
T = TypeVar("T", bool, int, float, str)

AUTO = "auto"  # as the default of a number, it lets the graph decide
_TRUTH = {"true": True, "yes": True, "on": True, "1": True} | dict.fromkeys(("false", "no", "off", "0"), False)


class SettingError(InputError):
    """Its two parts are apart, so that a page can call the setting by its label."""

    def __init__(self, name: str, fault: str) -> None:
        super().__init__(name, fault)
        self.name, self.fault = name, fault

    def __str__(self) -> str:
        return f"{self.name} {self.fault}"


@dataclass(frozen=True)
class Setting:
    name: str
    default: Value
    label: str
    help: str
    low: float = 0
    high: float = 0
    choices: tuple[str, ...] = ()

    @property
    def kind(self) -> type:
        return float if self.default == AUTO and not self.choices else type(self.default)

    @property
    def is_text(self) -> bool:
        """Of up to `high` characters."""
        return self.kind is str and not self.choices

    @property
    def allowed(self) -> str:
        if self.is_text:
            return f"up to {self.high} characters"
        if isinstance(self.default, bool):
            return "true or false"
        if self.choices:
            return "one of " + ", ".join(self.choices)
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        low, high = (np.format_float_positional(bound, trim="-") for bound in (self.low, self.high))
        return f"{kind} from {low} to {high}" + (", or auto" if self.default == AUTO else "")

    def check(self, value: Any) -> Value:
        """The value as a plain Python type, if it is in range."""
        if isinstance(value, str) and value == self.default:
            return value
        is_truth = isinstance(value, bool | np.bool_)
        if isinstance(self.default, bool):
            valid = is_truth
        elif self.kind is str:
            valid = isinstance(value, str) and (len(value) <= self.high if self.is_text else value in self.choices)
        else:
            kind = numbers.Integral if isinstance(self.default, int) else numbers.Real
            number: Any = value
            valid = isinstance(value, kind) and not is_truth and self.low <= number <= self.high
        if not valid:
            raise self._refusal(value)
        return self.kind(value)

    def parse(self, text: str) -> Value:
        """The value that a person typed, in a link, a flag or a text box."""
        word = text if self.is_text else text.strip().lower()
        try:
            return self.check(word if word == AUTO else _TRUTH[word] if self.kind is bool else self.kind(word))
        except (KeyError, ValueError, OverflowError):
            raise self._refusal(text) from None

    def written(self, value: Value) -> str:
        """As `parse` reads it."""
        return str(value) if self.is_text else str(value).lower()

    def _refusal(self, value: Any) -> InputError:
        return SettingError(self.name, f"must be {self.allowed}, not {value!r:.40}.")


def setting(default: T, label: str, help: str, **limits: Any) -> T:
    """Declare a field of a `Settings` dataclass."""
    return dataclasses.field(default=default, metadata={"label": label, "help": help, **limits})


@dataclass(frozen=True)
class Settings:
    """A frozen group of settings, checked when it is made."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            object.__setattr__(self, name, declared.check(getattr(self, name)))

    @classmethod
    @cache
    def declared(cls) -> dict[str, Setting]:
        fields: Any = dataclasses.fields(cls)
        return {field.name: Setting(field.name, field.default, **field.metadata) for field in fields if field.metadata}

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.declared()}

    def changed(self) -> dict[str, Any]:
        """The values that are not defaults."""
        declared = self.declared()
        return {name: value for name, value in self.values().items() if value != declared[name].default}
