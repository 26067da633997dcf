"""How an operation is declared.

A subclass of `Operation` is all that an interface knows of it: MCP schemas, CLI options,
validation, Python signatures and the reference page come from its docstring and its fields. This is
a small stand-in for `dataclasses`, whose import would take half of the CLI's start-up time.
"""

from types import UnionType
from typing import Any, ClassVar, Generic, TypeVar, dataclass_transform

R = TypeVar("R", covariant=True)
REQUIRED: Any = object()


class Param:
    """One parameter. `name` and `type` come from the field that it is assigned to."""

    name: str
    kind: type  # the type without its items: `list` for `list[str]`
    type: Any

    def __init__(
        self,
        help: str,
        default: Any,
        positional: bool,
        choices: tuple[str, ...],
        bounds: tuple[float, float] | None,
        binary: bool,
    ) -> None:
        self.help = help
        self.default = default
        self.required = default is REQUIRED
        self.positional = positional
        self.choices = choices
        self.bounds = bounds
        self.binary = binary  # it may hold NUL, which no command, path or variable can


def param(
    help: str,
    *,
    default: Any = REQUIRED,
    kw_only: bool = True,
    choices: tuple[str, ...] = (),
    bounds: tuple[float, float] | None = None,
    binary: bool = False,
) -> Any:
    """Declare a field. With `kw_only=False` it is positional, in Python and on the command line."""
    return Param(help, default, not kw_only, choices, bounds, binary)


@dataclass_transform(kw_only_default=True, field_specifiers=(param,))
class Operation(Generic[R]):
    """The arguments of one call. `R` is its reply."""

    name: ClassVar[str]
    params: ClassVar[dict[str, Param]] = {}
    _positional: ClassVar[list[str]] = []
    # Changes nothing but the caller's own unread position, so it is safe to send again.
    read_only: ClassVar[bool] = False
    examples: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        words = "".join(f" {letter}" if letter.isupper() else letter for letter in cls.__name__)
        cls.name = "_".join(words.lower().split())
        own = {}
        for name, annotation in cls.__annotations__.items():
            own[name] = declared = getattr(cls, name)
            declared.name = name
            optional = isinstance(annotation, UnionType)
            declared.type = annotation.__args__[0] if optional else annotation
            declared.kind = getattr(declared.type, "__origin__", declared.type)
            setattr(cls, name, declared.default)
        cls.params = own | cls.params
        cls._positional = [name for name, declared in cls.params.items() if declared.positional]

    def __init__(self, *values: Any, **named: Any) -> None:
        positional = self._positional
        if len(values) > len(positional) or not named.keys().isdisjoint(positional[: len(values)]):
            raise TypeError(f"{self.name}() takes by position, and once: {', '.join(positional)}")
        # Unknown and missing names are left to the daemon, which validates for every interface.
        self.given = dict(zip(positional, values, strict=False), **named)
        for name in self.given.keys() & self.params.keys():
            setattr(self, name, self.given[name])

    @classmethod
    def summary(cls) -> str:
        """The docstring's first paragraph: all that a model is told of the operation."""
        return cls.paragraphs()[0]

    @classmethod
    def paragraphs(cls) -> list[str]:
        return [" ".join(part.split()) for part in (cls.__doc__ or "").split("\n\n")]
