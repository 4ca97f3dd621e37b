"""Points and Gaussians, as Difmap describes them."""

from dataclasses import dataclass, field
from typing import Any, Iterable, Sequence

from ._arrays import in_unit, number
from ._core import UsageError

UNITS = {"flux_jy": "Jy", "radius_mas": "mas", "theta_deg": "deg", "major_mas": "mas",
         "axial_ratio": "", "phi_deg": "deg", "spectral_index": "", "reference_hz": "Hz"}


@dataclass(frozen=True)
class Component:
    """A source at `radius_mas` from the phase centre, towards `theta_deg` east of north.

    It is a Gaussian if `major_mas`, a full width at half maximum, is not zero or varies. Quantities
    are converted. `vary` names the numbers that a fit may change, and a fit gives their `errors`.
    """

    flux_jy: float
    radius_mas: float = 0
    theta_deg: float = 0
    major_mas: float = 0
    axial_ratio: float = 1
    phi_deg: float = 0
    spectral_index: float = 0
    reference_hz: float = 0
    vary: Sequence[str] = ()
    errors: dict[str, float] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        for name, unit in UNITS.items():
            object.__setattr__(self, name, number(name, in_unit(name, getattr(self, name), unit)))
        object.__setattr__(self, "vary",
                           (self.vary,) if isinstance(self.vary, str) else tuple(self.vary))
        names = list(UNITS)[:-1]
        if not set(self.vary) <= set(names):
            raise UsageError(f"vary must name some of {', '.join(names)}")

    def _line(self) -> str:
        *shape, index, hertz = (f"{getattr(self, name)!r}{'v' if name in self.vary else ''}"
                                for name in UNITS)
        is_gaussian = self.major_mas != 0 or "major_mas" in self.vary
        return f"{' '.join(shape)} {is_gaussian:d} {hertz} {index}\n"


def as_difmap_model(components: Iterable[Component]) -> str:
    return "".join(component._line() for component in components)


def from_report(entry: dict[str, Any]) -> Component:
    # JSON has no infinity for a number that the data do not fix.
    errors = {name: float("inf") if error is None else error
              for name, error in entry.get("errors", {}).items()}
    return Component(**{name: entry[name] for name in UNITS if name in entry},
                     vary=list(errors), errors=errors)
