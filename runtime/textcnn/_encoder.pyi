from collections.abc import Callable

class NativeEncoder:
    def __init__(
        self,
        ids: dict[str, int],
        merges: dict[int, int],
        byte_ids: tuple[int, ...],
        unknown: int,
        start: int,
        end: int,
        describe: Callable[[int], tuple[int, int]],
        normalize: Callable[[str], str],
        /,
    ) -> None: ...
    def encode(self, texts: list[str], /) -> tuple[bytes, bytes]: ...
    def encode_normalized(self, text: str, /) -> bytes: ...
