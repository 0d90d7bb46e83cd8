"""A worker process: its low priority, its engines, and its jobs."""

import copy
import gc
import os

from kinact_core.protocol.errors import KinactError
from kinact_models.backends.cpu.engine import CpuEngine
from kinact_models.recognition import offline
from kinact_models.store.model_file import Model
from kinact_server.jobs.replies import Job
from kinact_server.jobs.stored_upload import StoredUpload

_NICENESS = 10
_MAX_ENGINES = 16

_engines: dict[str, CpuEngine] = {}  # by the model's key, oldest first


def prepare() -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    gc.freeze()  # so that `run` need not walk numba's many objects


def has_engine(model_key: str) -> bool:
    return model_key in _engines


def engine(model_key: str) -> CpuEngine:
    return _engines[model_key]


def load_engine(model: Model) -> None:
    if len(_engines) >= _MAX_ENGINES:
        oldest = next(iter(_engines))
        del _engines[oldest]
    _engines[model.key] = CpuEngine(model)
    offline.warm_up(_engines[model.key])


def run(job: Job, upload: StoredUpload, model_key: str) -> None:
    """Leaves none of the upload's files open or mapped, for Windows could not delete those."""
    try:
        upload.unwrap_form()
        job.write_reply(_engines[model_key], upload)
        return
    except (KinactError, OSError) as error:
        refusal = copy.copy(error)  # without its traceback, which holds the readers and their files
    gc.collect()
    raise refusal
