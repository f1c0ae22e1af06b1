"""Reading an SB3 zip without torch, and without running anything that it holds."""

import base64
import io
import json
import pickle
import pickletools
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np

from ballgym.arrays import Floats
from ballgym.errors import InputError

_DTYPES = {
    "FloatStorage": "<f4",
    "DoubleStorage": "<f8",
    "HalfStorage": "<f2",
    "LongStorage": "<i8",
}


def read_zip(path: Path) -> tuple[dict[str, Any], dict[str, Floats]]:
    """The JSON that SB3 writes around its pickles, and the policy's weights."""
    with path.open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            weights = _Tensors(zipfile.ZipFile(io.BytesIO(archive.read("policy.pth")))).load()
            arrays = {str(name): np.array(each, np.float32) for name, each in weights.items()}
            return dict(json.loads(archive.read("data"))), arrays
        except Exception:  # A damaged pickle can raise almost anything.
            raise InputError(
                f"{path} is not a stable-baselines3 model with plain weights; "
                "give a zip that `model.save` wrote."
            ) from None


def stored_observations(entry: dict[str, Any], size: int) -> Floats:
    """A pickled batch of observations: the longest bytes in the pickle, which is only scanned."""
    values = [value for _, value, _ in pickletools.genops(base64.b64decode(entry[":serialized:"]))]
    raw = max((each for each in values if isinstance(each, bytes | bytearray)), key=len)
    return np.frombuffer(raw, "<f8" if "f8" in values else "<f4").reshape(-1, size)


class _Tensors(pickle.Unpickler):
    """Reads a state dict from `torch.save`. It can build arrays and dicts, and nothing else."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive, self._root = archive, archive.namelist()[0].partition("/")[0]
        super().__init__(io.BytesIO(archive.read(f"{self._root}/data.pkl")))

    def find_class(self, module: str, name: str) -> Any:
        def tensor(storage: Floats, offset: int, shape: Any, strides: Any, *_: Any) -> Floats:
            # Unlike as_strided, this refuses a view that reaches outside its storage.
            in_bytes = [stride * storage.itemsize for stride in strides]
            return np.ndarray(shape, storage.dtype, storage, offset * storage.itemsize, in_bytes)

        known = {"collections.OrderedDict": OrderedDict, "torch._utils._rebuild_tensor_v2": tensor}
        return _DTYPES[name] if module == "torch" else known[f"{module}.{name}"]

    def persistent_load(self, reference: Any) -> Floats:
        _, dtype, key, *_ = reference
        if dtype not in _DTYPES.values():
            raise pickle.UnpicklingError
        stored: Floats = np.frombuffer(self._archive.read(f"{self._root}/data/{key}"), dtype)
        return stored
