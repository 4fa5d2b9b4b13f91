"""The C extension: libgsum's plans, DLPack's capsules, and the shortcut for PyTorch."""

from collections.abc import Callable
from typing import Any

version: str

class Error(RuntimeError): ...

class Plan:
    def __new__(cls, problem: str, device: int, /) -> Plan: ...
    def describe(self) -> tuple[str, bytes, str, int, int, int, int]:
        """The config, reason, rung's name, result type, second type, bytes and workspace bytes."""

    def run(
        self,
        stream: int,
        input: int,
        result: int,
        second_result: int,
        initial: int | bytes,
        initial_place: int,
        others: tuple[int, ...],
        parameters: tuple[bytes, ...],
        /,
    ) -> None: ...

class Shortcut:
    def __call__(self, *args: Any, **keywords: Any) -> Any:
        """Repeats a known call, or else calls self.run(key, args, keywords)."""

def enable_shortcuts(
    known: dict[Any, tuple[Plan, Callable[[], Any] | None]],
    tensor_type: type,
    exchange_api: object,
    current_stream: Callable[[int], int],
    mark_written: Callable[[tuple[Any]], None],
    probes: tuple[tuple[Callable[[], object], object], ...],
    /,
) -> bool: ...
def read_dlpack(
    capsule: object, /
) -> tuple[int, tuple[int, int, int], tuple[int, ...], tuple[int, ...] | None, bool]:
    """The address, (kind, bits, lanes), shape, strides, and whether it may be written."""

def reload_tunings() -> None: ...
