"""The element types, as gsum, NumPy, DLPack and the struct module spell them."""

import math
import struct
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False)
class Type:
    name: str
    numpy_name: str
    typestr: str  # without the byte order
    dlpack_kind: int
    format: str

    @property
    def size(self) -> int:
        return int(self.typestr[1:])

    def pack(self, value: Any) -> bytes:
        """Converts a number as NumPy's assignment does."""
        kind = self.typestr[0]
        if isinstance(value, str | bytes):
            raise TypeError(f"{value!r} is not a number")
        if kind == "c":
            return b"".join(_pack_float(self.format[0], p) for p in (value.real, value.imag))
        if kind == "V":
            return _pack_bfloat16(float(value))
        if kind == "f":
            return _pack_float(self.format, float(value))
        try:
            return struct.pack(self.format, bool(value) if kind == "b" else int(value))
        except (struct.error, OverflowError):
            raise ValueError(f"{value!r} does not fit in {self.numpy_name}") from None

    def unpack(self, data: bytes) -> list[Any]:
        values = struct.iter_unpack(self.format, data)
        if self.typestr[0] == "V":
            return [struct.unpack("f", struct.pack("I", v << 16))[0] for (v,) in values]
        return [complex(*v) if len(v) == 2 else v[0] for v in values]


def _pack_float(code: str, value: float) -> bytes:
    try:
        return struct.pack(code, value)
    except OverflowError:
        return struct.pack(code, math.copysign(math.inf, value))


def _pack_bfloat16(value: float) -> bytes:
    (bits,) = struct.unpack("I", _pack_float("f", value))
    nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return struct.pack("H", 0x7FC0 if math.isnan(value) else nearest_even)


# In the order of gsum_type, which starts at 1.
TYPES = (
    Type("bool", "bool", "b1", 6, "?"),
    Type("i8", "int8", "i1", 0, "b"),
    Type("i16", "int16", "i2", 0, "h"),
    Type("i32", "int32", "i4", 0, "i"),
    Type("i64", "int64", "i8", 0, "q"),
    Type("u8", "uint8", "u1", 1, "B"),
    Type("u16", "uint16", "u2", 1, "H"),
    Type("u32", "uint32", "u4", 1, "I"),
    Type("u64", "uint64", "u8", 1, "Q"),
    Type("f16", "float16", "f2", 2, "e"),
    Type("bf16", "bfloat16", "V2", 4, "H"),
    Type("f32", "float32", "f4", 2, "f"),
    Type("f64", "float64", "f8", 2, "d"),
    Type("c64", "complex64", "c8", 5, "ff"),
    Type("c128", "complex128", "c16", 5, "dd"),
)
BY_DLPACK = {(t.dlpack_kind, 8 * t.size, 1): t for t in TYPES}
# V2 is any two bytes, so it is not taken for bfloat16.
BY_TYPESTR = {order + t.typestr: t for t in TYPES if t.name != "bf16" for order in "<|="}

# gsum's short names count bits, and NumPy's bytes. These are in both, with NumPy's meaning here.
_AMBIGUOUS = {"i8": "int64", "u8": "uint64", "f16": "float128"}
_BY_NAME = {name: t for t in TYPES for name in (t.name, t.numpy_name)}
# NumPy's other names, and its letters, as they are on 64-bit Linux.
_ALIASES = {
    "bool": "bool_ ?",
    "int8": "byte b",
    "int16": "short h",
    "int32": "intc i",
    "int64": "int int_ intp long longlong l q p n",
    "uint8": "ubyte B",
    "uint16": "ushort H",
    "uint32": "uintc I",
    "uint64": "uint uintp ulong ulonglong L Q P N",
    "float16": "half e",
    "float32": "single f",
    "float64": "float double d",
    "complex64": "csingle F",
    "complex128": "complex cdouble D",
}
_BY_NAME |= {alias: _BY_NAME[name] for name, words in _ALIASES.items() for alias in words.split()}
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
        names = ", ".join(t.numpy_name for t in TYPES)
        raise TypeError(f"gsum has no dtype {dtype}: it has {names}")
    return _BY_NAME[name]
