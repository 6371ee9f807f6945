"""Numba's disk cache, made safe against damaged files and processes that start at once. Its classes are private."""

import pickle
import zlib
from contextlib import suppress
from pathlib import Path

from numba.core import caching, serialize


class _Checksummed(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Machine code with a wrong byte would still load and run, so it is stored with zlib's checksum."""

    def reduce(self, result: object) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(result)), level=0)

    def rebuild(self, context: object, stored: bytes) -> object:
        return super().rebuild(context, pickle.loads(zlib.decompress(stored)))


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """The saved machine code of one kernel. Whatever goes wrong with it costs a compilation and nothing more."""

    _impl_class = _Checksummed

    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, result: object) -> None:
        from filelock import FileLock

        # Numba numbers a kernel's files as it saves them, so two processes at once could swap their machine code.
        with suppress(Exception), FileLock(Path(self.cache_path, "kernels.lock")):
            super().save_overload(signature, result)
