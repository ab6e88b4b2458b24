"""Features from a pretrained network, by way of timm."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from unseen.core.arrays import Array
from unseen.core.errors import UnseenError, first_line, needs_extra


@dataclass(frozen=True)
class Network:
    """`prepare` turns a picture of at least `side` pixels into the model's input."""

    model: Any
    prepare: Callable[[Any], Any]
    side: int

    def features(self, prepared: Sequence[Any]) -> Array:
        import torch

        with torch.inference_mode():
            found: Array = self.model(torch.stack(list(prepared))).float().numpy()
        return found


def is_on_disk(name: str) -> bool:
    return not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name) or Path(name).is_dir()


@cache
def network(name: str) -> Network:
    """`name` is timm's own, that of a model on the Hugging Face hub, or a folder."""
    try:
        import timm
    except ImportError:
        raise needs_extra("--embedding", "timm") from None
    source = "local-dir:" if is_on_disk(name) else "hf-hub:" if "/" in name else ""
    try:
        model = timm.create_model(source + name, True, num_classes=0).eval()
    except Exception as error:
        raise UnseenError(
            "bad-embedding",
            f'cannot load the network "{name}" ({first_line(error)}). Check the name and the '
            "connection; one that works is timm/resnet18.a1_in1k.",
        ) from error
    settings = timm.data.resolve_model_data_config(model)
    return Network(model, timm.data.create_transform(**settings), 2 * settings["input_size"][-1])
