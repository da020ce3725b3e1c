"""Archive records for the pandas values that strata, column names and options often are."""

import datetime
import sys
from typing import Any

import numpy as np

from leaveout._saving._values import Convert, Node, Unsupported


def write_pandas(value: Any, write: Convert) -> Node:
    pandas = sys.modules.get("pandas")
    if pandas is None:
        raise Unsupported
    parts: list[Any]
    if type(value) is pandas.Interval:
        parts = [value.left, value.right, value.closed]
    elif type(value) is pandas.Period:
        parts = [value.ordinal, value.freqstr]
    elif type(value) is pandas.Timedelta:
        parts = [value.to_timedelta64()]
    elif type(value) is pandas.Timestamp:
        parts = [value.to_datetime64(), _zone_name(value.tz)]
    elif type(value) is pandas.Series and isinstance(value.dtype, np.dtype):
        parts = [value.to_numpy(), value.index.tolist(), value.name]
    else:
        raise Unsupported
    return {"kind": "pandas", "class": type(value).__name__, "parts": write(parts)}


def read_pandas(node: Node, read: Convert) -> Any:
    import pandas

    first, *rest = read(node["parts"])
    match node["class"]:
        case "Interval":
            return pandas.Interval(first, *rest)
        case "Period":
            return pandas.Period(ordinal=first, freq=rest[0])
        case "Timedelta":
            return pandas.Timedelta(first)
        case "Timestamp":
            time = pandas.Timestamp(first)
            return time if rest[0] is None else time.tz_localize("UTC").tz_convert(rest[0])
        case "Series":
            return pandas.Series(first, rest[0], name=rest[1])
    raise ValueError(f"a pandas {node['class']} is never saved")


def _zone_name(zone: Any) -> str | None:
    if zone is None:
        return None
    if isinstance(zone, datetime.timezone):
        return str(datetime.timezone(zone.utcoffset(None)))
    # Those of zoneinfo and of pytz.
    if (name := getattr(zone, "key", None) or getattr(zone, "zone", None)) is None:
        raise Unsupported
    return name
