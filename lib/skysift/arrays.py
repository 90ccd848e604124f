"""The kinds of array that the library passes around, and making them from what users pass in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def in_unit(values: Any, unit: str, name: str) -> Any:
    """Convert values that carry a unit, such as astropy's, to bare numbers. A mask is kept.

    Raises
    ------
    ValueError
        If their unit cannot be converted.
    """
    if isinstance(values, list | tuple):
        carried = any(hasattr(item, "unit") or np.ma.isMA(item) for item in values)
        return np.ma.array([in_unit(item, unit, name) for item in values]) if carried else values
    carrier, mask = values.data if np.ma.isMA(values) else values, np.ma.getmask(values)
    own = getattr(carrier, "unit", None) or getattr(values, "unit", getattr(values, "units", None))
    if own is None and mask is np.ma.nomask:
        return values
    numbers = np.asarray(getattr(values, "unmasked", values))
    if own is not None and str(own) != unit:
        try:
            numbers = own.to(unit, numbers)
        except AttributeError, ValueError:
            raise ValueError(f"The {name} is in {own}. Give it in {unit or 'no unit'}.") from None
    return np.ma.array(numbers, mask=mask) if mask.any() else numbers


def as_floats(values: Any, unit: str, name: str, masked: float = np.nan) -> Floats:
    """Give `in_unit` as a plain array, with `masked` in the place of each masked value."""
    return np.asarray(np.ma.asarray(in_unit(values, unit, name), dtype=float).filled(masked))
