"""Learn the form of a model's actions anew, and leave its network as it is.

python -m kinact_training.form DATA MODEL.safetensors [RECIPE]
"""

import sys
from pathlib import Path

from kinact_models.store.model_file import load_model, save_model
from kinact_training.form.learning import with_form
from kinact_training.recipe import load_recipe


def main(data: str, model_file: str, recipe_name: str | None = None) -> None:
    recipe, path = load_recipe(recipe_name), Path(model_file)
    model = load_model(path)
    segments = recipe.segments(recipe.examples(Path(data), "train"))
    own = [segment for segment in segments if segment.label in model.config.labels]
    save_model(with_form(model, own, recipe), path)


if __name__ == "__main__":
    main(*sys.argv[1:])
