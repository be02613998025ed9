"""The base of every group of settings: frozen, validated, and with errors a user can act on."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, field_validator

from animat.errors import InputError, unknown

T = TypeVar("T")
# A list, for which a lone item may stand.
Several = Annotated[
    tuple[T, ...], BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [v])
]


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_default=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(" ".join(map(self._explain, error.errors()))) from None

    @classmethod
    def _explain(cls, error: Mapping[str, Any]) -> str:
        name = ".".join(map(str, error["loc"]))
        if error["type"] == "extra_forbidden":
            return str(unknown("setting", name, cls.model_fields))
        if error["type"] == "missing":
            return f"The setting {name!r} is missing."
        reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        return f"{name} cannot be {error['input']!r:.80}: {reason}." if name else reason

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_truth_as_number(cls, value: Any, info: Any) -> Any:
        if isinstance(value, bool) and cls.model_fields[info.field_name].annotation in (int, float):
            raise ValueError("it should be a number")
        return value

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed, and all checked again."""
        return type(self)(**self.model_dump() | changes)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """`value`, if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or not low <= value <= high:
        raise InputError(f"{name} cannot be {value!r}: give a whole number from {low} to {high:,}.")
    return int(value)


def checked_seed(seed: Any) -> int:
    return whole_number("seed", seed, 0, 2**63 - 1)
