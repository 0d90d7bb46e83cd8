"""From segments to a model file and a verdict."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from kinact_core.protocol.errors import BadRequest
from kinact_core.protocol.scorecard import Scorecard
from kinact_models.backends.cpu.engine import CpuEngine
from kinact_models.network.network import Network
from kinact_training.augment.other_movement import other_movement
from kinact_training.augment.streams import StreamMaker
from kinact_training.data.holdout import Holdout, as_examples, set_aside
from kinact_training.data.segments import Segment, by_action
from kinact_training.evaluation import stand_ins
from kinact_training.evaluation.outcomes import judge_all
from kinact_training.evaluation.thresholds import choose_thresholds, with_min_seconds
from kinact_training.evaluation.verdict import is_weak, scorecard, verdict
from kinact_training.fit import output, planning, processes
from kinact_training.fit.addition import Addition
from kinact_training.fit.checkpoint import Checkpoint
from kinact_training.fit.first_weights import new_addition, new_network
from kinact_training.fit.optimiser import group_parameters
from kinact_training.fit.trainer import UPDATES_PER_ROUND, Trainer
from kinact_training.form.learning import with_form
from kinact_training.recipe import Recipe

_TRIAL_SHARE = 0.55  # of the updates, before the takes that were set aside join the others
_OTHERS_ASIDE_SHARE = 0.15


class TrainingRun:
    """Trains in two cycles, on segments that have passed `check_actions`.

    The first is a trial without the takes that are set aside. Those then choose the thresholds and
    give the verdict. The second goes on from the trial's weights, with all takes.

        run = TrainingRun(segments, recipe, Path("mine.safetensors"))
        for loss in run.run():
            ...
        print(run.verdict)
    """

    def __init__(
        self,
        segments: list[Segment],
        recipe: Recipe,
        out: Path,
        *,
        init: str | None = None,
        device: str = "cpu",
        seed: int = 0,
        force: bool = False,
    ) -> None:
        self._segments = segments
        self._recipe = recipe
        self._out = out
        self._seed = seed
        self._force = force
        self.backup: Path | None = None  # of the model that this run has replaced
        self.first_model = planning.choose_first_model(segments, init, recipe)
        self.config = planning.choose_config(segments, recipe, self.first_model)
        self.updates = planning.choose_updates(segments, recipe, self.config)

        self.dropped_actions = planning.dropped_actions(self.first_model, self.config)

        network: Network | Addition
        if self.first_model and recipe.add_to:
            network = new_addition(self.config, self.first_model, seed).to(device)
            not_hidden = [network.new_scores.weight, network.progress_change.weight]
        else:
            network = new_network(self.config, self.first_model, seed).to(device)
            # The embedding's biases only look like a matrix, and the last layer is a classifier.
            not_hidden = [network.embed_bias, network.out.weight]
        groups = group_parameters(network, also_adamw=not_hidden)
        self._trainer = Trainer(network, groups, recipe, seed)

        self._checkpoint = Checkpoint(
            path=out.with_suffix(".checkpoint"),  # `out` may be a good model that is being served
            trainer=self._trainer,
            segments=segments,
            settings=f"{recipe.model_dump_json()} {seed} {processes.count()}",
        )
        if not self._checkpoint.resume():
            self._checkpoint.save()  # which also proves that we can write there

    @property
    def updates_done(self) -> int:
        return self._trainer.updates

    @property
    def verdict(self) -> str:
        """Empty before the trial has ended, and if the recipe sets nothing aside."""
        return self._checkpoint.verdict

    @property
    def scorecard(self) -> Scorecard | None:
        return self._checkpoint.scorecard

    def run(self) -> Generator[float, None, None]:
        """Yields each update's loss, and at the end writes the model."""
        share = self._recipe.schedule.set_aside
        trial_updates = round(_TRIAL_SHARE * self.updates) if share else 0
        if share and not self.verdict:
            holdout = set_aside(self._segments, share, self._seed)
            others = self._other_movement(holdout.kept)
            first_kept = round(_OTHERS_ASIDE_SHARE * len(others))
            yield from self._cycle(holdout.kept, others[first_kept:], range(trial_updates))
            self._judge(holdout, others[:first_kept])
        others = self._other_movement(self._segments)
        yield from self._cycle(self._segments, others, range(trial_updates, self.updates))
        if processes.is_first():
            self._write_model()

    def _write_model(self) -> None:
        model = self._trainer.network.to_model(self._out.stem)
        model = with_form(model, self._segments, self._recipe)
        if is_weak(self.verdict) and self._out.exists() and not self._force:
            kept = output.save_as_weak(model, self._out)
            self._checkpoint.save()  # so that a forced run has nothing left to train
            raise BadRequest(
                f"out: the new model is weak, so {self._out} stays as it was. The new one is in "
                f"{kept}, which is not served. To replace the old one, train again with --force "
                f"(in a program, force=True).\n\n{self.verdict}"
            )
        self.backup = output.save_with_backup(model, self._out)
        self._checkpoint.path.unlink(missing_ok=True)

    def _other_movement(self, segments: list[Segment]) -> list[Segment]:
        rng = np.random.default_rng((self._seed, len(segments)))
        count = planning.choose_other_movements(self.updates)
        return other_movement(segments, self._recipe.augmentation, count, rng)

    def _cycle(
        self, segments: list[Segment], others: list[Segment], cycle: range
    ) -> Iterator[float]:
        maker = StreamMaker(segments, others, self.config, self._recipe)
        with closing(self._trainer.run(maker, cycle)) as losses:
            for loss in losses:
                if self.updates_done % UPDATES_PER_ROUND == 0:
                    self._checkpoint.save()
                yield loss

    def _judge(self, holdout: Holdout, others: list[Segment]) -> None:
        """Give the network its thresholds, and keep them and the verdict in the checkpoint."""
        network, recipe = self._trainer.network, self._recipe
        rng = np.random.default_rng(self._seed)
        engine = CpuEngine(network.to_model(""))
        judge = partial(judge_all, engine, keep_readings=True)
        aside = judge(as_examples(holdout, self.config.rate_hz), cut_out=True)
        strangers = judge(stand_ins.strangers(holdout.aside, self.config, recipe, rng))
        other = judge(stand_ins.other_movement_alone(others, self.config, recipe, rng))
        labels = list(by_action(self._segments))
        config = with_min_seconds(self.config, by_action(self._segments))
        decision = choose_thresholds(config, recipe.decision, labels, aside + strangers + other)
        network.config = self.config.model_copy(update={"decision": decision})
        aside = [outcome.decided_by(network.config) for outcome in aside]
        other = [outcome.decided_by(network.config) for outcome in other]
        self._checkpoint.verdict = verdict(aside, other, holdout)
        self._checkpoint.scorecard = scorecard(aside, holdout)
        self._checkpoint.save()
