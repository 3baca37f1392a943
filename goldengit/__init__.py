"""Golden datasets in git: reviewed items, semver releases and exact paired comparisons.

Start with `goldengit.open_dataset()`. The names below load on first use, since the git hook and every
pytest session import this package.
"""

TYPE_CHECKING = False  # Type checkers know the name, and importing `typing` is not free.
if TYPE_CHECKING:
    from goldengit.api import (
        BadInput,
        Comparison,
        Dataset,
        GoldengitError,
        Item,
        Refused,
        Run,
        open_dataset,
        summarise,
    )

__all__ = [
    "BadInput",
    "Comparison",
    "Dataset",
    "GoldengitError",
    "Item",
    "Refused",
    "Run",
    "open_dataset",
    "summarise",
]

if not TYPE_CHECKING:  # A type checker that saw this would accept any name.

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'goldengit' has no attribute {name!r}")
        from goldengit import api

        return getattr(api, name)

    def __dir__():
        return __all__
