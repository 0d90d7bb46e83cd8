"""Model files: one `.safetensors` that carries its own configuration. Nothing is unpickled."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from kinact_core.files import write_whole
from kinact_core.protocol.errors import BadModel, UnknownModel, describe
from kinact_core.protocol.messages import ModelInfo
from kinact_core.skeleton.joints import Floats
from kinact_models.store.config import FEATURES, PROGRESS_MARKS, ModelConfig

FORMAT_VERSION = "3"
_READABLE_VERSIONS = ("1", "2", "3")  # each only adds fields to the configuration
SUFFIX = ".safetensors"
DEFAULT_MODEL = "exercise"
EXTRA = "training/"  # tensors of this prefix belong to a checkpoint, and not to the network
_SHIPPED = Path(__file__).parents[1] / "weights"


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    config: ModelConfig
    weights: dict[str, Floats]
    key: str = field(default_factory=secrets.token_hex, init=False)  # tells versions apart

    @property
    def info(self) -> ModelInfo:
        return {
            "name": self.name,
            "labels": list(self.config.labels),
            "joints": list(self.config.network.joints),
            "rate_hz": self.config.rate_hz,
            "min_confidence": self.config.decision.min_confidence,
            "early_confidence": self.config.decision.early_confidence,
            "angles": {
                label: {
                    "angle": form.angle,
                    "rest_degrees": form.rest_degrees,
                    "peak_degrees": form.peak_degrees,
                }
                for label, form in self.config.form.items()
            },
        }


def model_files(folder: Path = _SHIPPED) -> dict[str, Path]:
    """The models in a folder by name; the shipped ones by default."""
    paths = sorted(folder.glob(f"*{SUFFIX}"))
    return {path.stem: path for path in paths if not path.name.startswith(".")}


def find_model(name_or_file: str | None, known: dict[str, Path] | None = None) -> Path:
    name_or_file = name_or_file or DEFAULT_MODEL
    known = model_files() if known is None else known
    if name_or_file in known:
        return known[name_or_file]
    if not Path(name_or_file).is_file():
        raise UnknownModel(f"model: {name_or_file!r} is not a file, nor one of: {', '.join(known)}")
    return Path(name_or_file)


def load_model(path: Path) -> Model:
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if "kinact_format" not in metadata:
                raise BadModel(f"{path}: a safetensors file, but not a kinact model")
            if (version := metadata["kinact_format"]) not in _READABLE_VERSIONS:
                raise BadModel(f"{path}: model format {version} needs a newer kinact")
            config = ModelConfig.model_validate_json(metadata.get("config", ""))
            keys = [key for key in file.keys() if not key.startswith(EXTRA)]  # noqa: SIM118
            weights = {key: file.get_tensor(key).astype(np.float32) for key in keys}
    except (SafetensorError, OSError, TypeError, AttributeError) as error:  # numpy lacks some types
        raise BadModel(f"{path}: not a readable model file ({error})") from None
    except ValidationError as error:
        raise BadModel(f"{path}: bad configuration ({describe(error)})") from None
    # The kernels do not check bounds, so this must hold before they see the weights.
    if {key: value.shape for key, value in weights.items()} != _shapes(config):
        raise BadModel(f"{path}: the weights do not fit the configuration")
    if not all(np.isfinite(value).all() for value in weights.values()):
        raise BadModel(f"{path}: the weights are not all finite")
    return Model(path.stem, config, weights)


def save_model(model: Model, path: Path, **notes: str) -> None:
    """Write the file whole or not at all."""
    metadata = {"kinact_format": FORMAT_VERSION, "config": model.config.model_dump_json()}
    write_whole(path, save(model.weights, metadata | notes))


def _shapes(config: ModelConfig) -> dict[str, tuple[int, ...]]:
    network, hidden = config.network, config.network.hidden
    linears = {
        "head": (network.head, len(network.order) * hidden),
        "out": (len(config.labels) + PROGRESS_MARKS, network.head),
    }
    for layer in range(network.layers):
        inputs = hidden if layer else network.embedding
        linears[f"cells.{layer}.M"] = (5 * hidden, inputs + 2 * hidden)
        if network.trust_gate:
            linears |= {
                f"cells.{layer}.Mp": (hidden, 2 * hidden),
                f"cells.{layer}.Mx": (hidden, inputs),
            }
    return {
        "embed_weight": (len(network.joints), FEATURES, network.embedding),
        "embed_bias": (len(network.joints), network.embedding),
        **{f"{name}.weight": shape for name, shape in linears.items()},
        **{f"{name}.bias": shape[:1] for name, shape in linears.items()},
    }
