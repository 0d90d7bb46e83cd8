"""More actions for a model that keeps its own.

The model's weights stay as they are, so it needs none of the data that it learnt from. New units in
its head read the same cells, score the new actions, and give their progress.
"""

import torch
from torch import Tensor, nn

from kinact_core.protocol.errors import BadRequest
from kinact_core.recordings.labels import label_key
from kinact_models.network.network import Network, Output
from kinact_models.store.config import MAX_WIDTH, PROGRESS_MARKS, ModelConfig
from kinact_models.store.model_file import Model
from kinact_training.augment.batches import Batch
from kinact_training.fit.losses import PROGRESS_WEIGHT, progress_loss
from kinact_training.recipe import DecisionRecipe

_NEW_UNITS = 128
_FIRST_BIAS = -3.0  # a new action starts as unlikely


def extended_config(
    old: Model, labels: list[str], continuous: tuple[str, ...], recipe: DecisionRecipe
) -> ModelConfig:
    """The recipe's thresholds are for the new actions alone."""
    config = old.config
    known = {label_key(label) for label in config.labels}
    if repeated := [label for label in labels if label_key(label) in known]:
        raise BadRequest(
            f"add-to: {old.name!r} already has {', '.join(repeated)}; rename those takes, or take "
            "them out of the folder"
        )
    head = config.network.head + _NEW_UNITS
    if head > MAX_WIDTH:
        raise BadRequest(
            f"add-to: {old.name!r} has no room for more; add all of your actions to the first "
            "model at once"
        )
    decision = {
        "continuous": (*config.decision.continuous, *continuous),
        "actions": config.decision.actions | {label: recipe.given_for(label) for label in labels},
    }
    return ModelConfig(
        labels=(*config.labels, *labels),
        rate_hz=config.rate_hz,
        network=config.network.model_copy(update={"head": head}),
        decision=config.decision.model_copy(update=decision),
        form=config.form,
    )


class Addition(nn.Module):
    """It trains in place of a `Network`, and `to_model` gives an ordinary one."""

    def __init__(self, config: ModelConfig, old: Model) -> None:
        super().__init__()
        self.config = config
        self.old = Network.from_model(old).requires_grad_(False)
        self._old_labels = len(old.config.labels)
        self.head = nn.Linear(self.old.head.in_features, _NEW_UNITS)
        self.new_scores = nn.Linear(config.network.head, len(config.labels) - self._old_labels)
        self.progress_change = nn.Linear(_NEW_UNITS, PROGRESS_MARKS, bias=False)
        nn.init.constant_(self.new_scores.bias, _FIRST_BIAS)
        nn.init.zeros_(self.progress_change.weight)

    def initial_state(self, batch: int) -> Tensor:
        return self.old.initial_state(batch)

    def forward(self, x: Tensor, state: Tensor) -> Output:
        """The logits end with the old model's own progress marks, for `loss`."""
        cells = self.old.run_cells(x, state)
        old_units, new_units = self.old.head(cells.h).relu(), self.head(cells.h).relu()
        old_scores, old_marks = self.old.out(old_units).split(self._widths(), dim=-1)
        new_scores = self.new_scores(torch.cat([old_units, new_units], dim=-1))
        marks = old_marks + self.progress_change(new_units)
        logits = torch.cat([old_scores, new_scores, marks, old_marks], dim=-1)
        return Output(logits, cells.trust, cells.state)

    def loss(self, output: Output, batch: Batch) -> Tensor:
        """A step that the batch calls idle may be any of the old actions, whose progress stays."""
        widths = [len(self.config.labels), PROGRESS_MARKS, PROGRESS_MARKS]
        scores, marks, old_marks = output.logits.split(widths, dim=-1)
        log_shares = scores.log_softmax(-1)
        of_any_old = log_shares[..., : self._old_labels].logsumexp(-1)
        of_own = log_shares.gather(-1, batch.labels[..., None])[..., 0]
        is_new = batch.labels > 0
        labels = -batch.weights * torch.where(is_new, of_own, of_any_old)

        old_activity = 1 - scores[..., : self._old_labels].softmax(-1)[..., 0]
        change = -(old_marks.softmax(-1) * marks.log_softmax(-1)).sum(-1)  # least if they agree
        progress = progress_loss(marks, batch) + change * old_activity * ~is_new
        total: Tensor = labels + PROGRESS_WEIGHT * progress
        return total.mean(0).sum()

    @torch.no_grad()
    def to_model(self, name: str) -> Model:
        old_scores, old_marks = self.old.out.weight.split(self._widths())
        score_biases, mark_biases = self.old.out.bias.split(self._widths())
        rows = [
            nn.functional.pad(old_scores, (0, _NEW_UNITS)),
            self.new_scores.weight,
            torch.cat([old_marks, self.progress_change.weight], dim=1),
        ]
        merged = self.old.state_dict() | {
            "head.weight": torch.cat([self.old.head.weight, self.head.weight]),
            "head.bias": torch.cat([self.old.head.bias, self.head.bias]),
            "out.weight": torch.cat(rows),
            "out.bias": torch.cat([score_biases, self.new_scores.bias, mark_biases]),
        }
        return Model(name, self.config, {key: merged[key].cpu().numpy().copy() for key in merged})

    @torch.no_grad()
    def load(self, model: Model) -> None:
        """The reverse of `to_model`."""
        weights = {key: torch.tensor(value) for key, value in model.weights.items()}
        new_rows = slice(self._old_labels, -PROGRESS_MARKS)
        self.head.weight[:] = weights["head.weight"][-_NEW_UNITS:]
        self.head.bias[:] = weights["head.bias"][-_NEW_UNITS:]
        self.new_scores.weight[:] = weights["out.weight"][new_rows]
        self.new_scores.bias[:] = weights["out.bias"][new_rows]
        self.progress_change.weight[:] = weights["out.weight"][-PROGRESS_MARKS:, -_NEW_UNITS:]
        self.config = model.config

    def _widths(self) -> list[int]:
        """Of the old model's outputs."""
        return [self._old_labels, PROGRESS_MARKS]
