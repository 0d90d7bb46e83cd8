"""The models that a server offers."""

from pathlib import Path

from kinact_core.errors import BadModel, BadRequest, UnknownModel
from kinact_models.store import Model, find_model, load_model, model_files


class Catalogue:
    """The shipped models, those in `folder`, and `default`, which is a name or a file."""

    def __init__(self, folder: Path | None = None, default: str | None = None) -> None:
        files = model_files()
        if folder is not None and not folder.is_dir():
            raise BadRequest(f"models: {folder} is not a folder")
        own = list(model_files(folder).values()) if folder else []
        chosen = find_model(default, files | {path.stem: path for path in own})
        for path in [*own, chosen]:
            if not files.setdefault(path.stem, path).samefile(path):
                raise BadModel(f"{path}: the name {path.stem!r} is taken; rename the file")
        self.models = {name: load_model(path) for name, path in files.items()}
        self.default = chosen.stem

    def get(self, name: str | None) -> Model:
        """By name alone: a client never chooses a file."""
        if (model := self.models.get(name or self.default)) is None:
            raise UnknownModel(f"model: no {name!r} here; there is {', '.join(self.models)}")
        return model
