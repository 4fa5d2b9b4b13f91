"""The element types, as gsum, NumPy and the struct module spell them."""

import functools
import math
import struct
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Type:
    name: str
    numpy_name: str
    typestr: str  # without the byte order
    format: str
    aliases: str  # NumPy's other names, and its letters, as they are on 64-bit Linux

    @property
    def size(self) -> int:
        return int(self.typestr[1:])

    def pack(self, value: Any) -> bytes:
        """Converts a number as NumPy's assignment does, but never drops a fraction."""
        kind = self.typestr[0]
        if isinstance(value, str | bytes):
            raise TypeError(f"{value!r} is not a number")
        if not self.format:
            raise TypeError(f"{self.numpy_name} is only for the elements of an input")
        if kind == "c":
            return b"".join(_pack_float(self.format[0], p) for p in (value.real, value.imag))
        if kind == "V":
            return _pack_bfloat16(float(value))
        if kind == "f":
            return _pack_float(self.format, float(value))
        try:
            if kind != "b" and int(value) != value:
                raise ValueError(f"{value!r} is not a whole number, as {self.numpy_name} needs")
            return struct.pack(self.format, bool(value) if kind == "b" else int(value))
        except (struct.error, OverflowError):
            raise ValueError(f"{value!r} does not fit in {self.numpy_name}") from None

    def unpack(self, data: bytes) -> list[Any]:
        values = struct.iter_unpack(self.format, data)
        if self.typestr[0] == "V":
            return [struct.unpack("f", struct.pack("I", v << 16))[0] for (v,) in values]
        return [complex(*v) if len(v) == 2 else v[0] for v in values]


class Parameter:
    """A number with its type, as a NumPy scalar is."""

    def __init__(self, value: Any, dtype: str) -> None:
        self.value, self.dtype = value, dtype


def _pack_float(code: str, value: float) -> bytes:
    try:
        return struct.pack(code, value)
    except OverflowError:
        return struct.pack(code, math.copysign(math.inf, value))


def _pack_bfloat16(value: float) -> bytes:
    (bits,) = struct.unpack("I", _pack_float("f", value))
    nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return struct.pack("H", 0x7FC0 if math.isnan(value) else nearest_even)


# By their numbers in gsum_type.
TYPES = {
    1: Type("bool", "bool", "b1", "?", "bool_ ?"),
    2: Type("i8", "int8", "i1", "b", "byte b"),
    3: Type("i16", "int16", "i2", "h", "short h"),
    4: Type("i32", "int32", "i4", "i", "intc i"),
    5: Type("i64", "int64", "i8", "q", "int int_ intp long longlong l q p n"),
    6: Type("u8", "uint8", "u1", "B", "ubyte B"),
    7: Type("u16", "uint16", "u2", "H", "ushort H"),
    8: Type("u32", "uint32", "u4", "I", "uintc I"),
    9: Type("u64", "uint64", "u8", "Q", "uint uintp ulong ulonglong L Q P N"),
    10: Type("f16", "float16", "f2", "e", "half e"),
    11: Type("bf16", "bfloat16", "V2", "H", ""),
    12: Type("f32", "float32", "f4", "f", "single f"),
    13: Type("f64", "float64", "f8", "d", "float double d"),
    14: Type("c64", "complex64", "c8", "ff", "csingle F"),
    15: Type("c128", "complex128", "c16", "dd", "complex cdouble D"),
    17: Type("e4m3", "float8_e4m3fn", "V1", "", ""),
    18: Type("e5m2", "float8_e5m2", "V1", "", ""),
}
NUMBERS = {t: number for number, t in TYPES.items()}
# V1 and V2 are any bytes, so they are not taken for floats.
BY_TYPESTR = {order + t.typestr: t for t in NUMBERS if t.typestr[0] != "V" for order in "<|="}

# gsum's short names count bits, and NumPy's bytes. These are in both, with NumPy's meaning here.
_AMBIGUOUS = {"i8": "int64", "u8": "uint64", "f16": "float128"}
_BY_NAME = {name: t for t in NUMBERS for name in (t.name, t.numpy_name, *t.aliases.split())}
_BY_NAME = {t.typestr: t for t in BY_TYPESTR.values()} | BY_TYPESTR | _BY_NAME


def type_of(dtype: Any) -> Type:
    """Takes the dtype of any array library, a Python type, or a name such as "float32" or "f32"."""
    if found := BY_TYPESTR.get(getattr(dtype, "str", "")):
        return found
    name = getattr(dtype, "__name__", None) or str(dtype).rpartition(".")[2]
    if name in _AMBIGUOUS:
        ours, theirs = _BY_NAME[name].numpy_name, _AMBIGUOUS[name]
        raise TypeError(f"{name!r} is {ours} to gsum, but {theirs} to NumPy: use the full name")
    if name not in _BY_NAME:
        names = ", ".join(t.numpy_name for t in NUMBERS)
        raise TypeError(f"gsum has no dtype {dtype}: it has {names}")
    return _BY_NAME[name]


@functools.lru_cache(256, typed=True)
def type_number(dtype: Any) -> int:
    return NUMBERS[type_of(dtype)]
