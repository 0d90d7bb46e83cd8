import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kinact_core.skeleton import cleaning
from kinact_core.skeleton.joints import STANDARD_POSE
from kinact_models.network import poses
from support import ROOT

DERIVE_THE_NECK = """
import numpy as np
from kinact_core.skeleton.joints import STANDARD_POSE
from kinact_models.network.poses import clean
joints = STANDARD_POSE + np.array([0, 0, 2.5])
joints[2] = np.nan
print(clean(joints)[0][2, 1])
"""

COMPILED_AFTER_WARM_UP = """
import asyncio, gc
import numpy as np
import kinact
from kinact_core.protocol.frames import decode_usual_frame
from kinact_models.recognition.recogniser import Recogniser
from kinact_server.runtime.catalogue import Catalogue
from kinact_server.runtime.registry import ModelRegistry
from support import line, simulate, together

def signatures():
    functions = [each for each in gc.get_objects() if type(each).__name__ == "CPUDispatcher"]
    return {f"{each.__name__}{types}" for each in functions for types in each.signatures}

recogniser = kinact.Recogniser()
warm = signatures()
assert warm

frames = together(simulate(), simulate(seed=1, body="b", position=(1.2, 0, 3)))
for t, bodies in frames:
    odd = [body._replace(joints=np.asfortranarray(body.joints, np.float32)) for body in bodies]
    recogniser.push(kinact.Frame(t, odd))
assert recogniser.finish()[-1]["counts"]
registry = ModelRegistry(Catalogue(), "cpu")
asyncio.run(registry.warm_up())
registry.check_device()
served = Recogniser(registry.batcher(None).engine)
for frame in frames:
    served.push(decode_usual_frame(line(frame)))
print(*signatures() - warm, end="")
"""


def test_after_the_warm_up_nothing_waits_for_the_compiler():
    """In a process of its own, where no other test has compiled anything."""
    command = [sys.executable, "-c", COMPILED_AFTER_WARM_UP]
    assert subprocess.check_output(command, cwd=ROOT / "tests", text=True) == ""


def test_an_edit_to_a_table_in_another_file_reaches_cached_code(tmp_path):
    shutil.copytree(ROOT / "core" / "kinact_core", tmp_path / "kinact_core")
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])

    def neck_height():
        command = [sys.executable, "-c", DERIVE_THE_NECK]
        return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths}))

    before = neck_height()
    table = tmp_path / "kinact_core" / "skeleton" / "joints.py"
    table.write_text(table.read_text().replace('"Head", 0.35)', '"Head", 0.9)'))
    assert neck_height() > before + 0.1


@given(st.dictionaries(st.integers(0, 24), st.sampled_from([np.nan, 0, 9, 1e30, np.inf])))
def test_cleaning_gives_the_same_compiled_and_plain(faults):
    joints = STANDARD_POSE + np.array([0, 0, 2.5])
    for joint, value in faults.items():
        joints[joint] = value
    for plain, compiled in zip(cleaning.clean(joints), poses.clean(joints), strict=True):
        np.testing.assert_allclose(plain, compiled, atol=1e-6)


@pytest.mark.parametrize(("mode", "is_cached"), [(0o700, True), (0o777, False)])
def test_a_read_only_install_and_home_cache_in_a_private_folder_only(tmp_path, mode, is_cached):
    """Root may write anywhere, so files stand where numba would make its folders."""
    install, cache = tmp_path / "install", tmp_path / f"kinact-cache-{os.getuid()}"
    for package in "core/kinact_core", "models/kinact_models":
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(ROOT / package, install / Path(package).name, ignore=ignored)
    for module in list(install.glob("**/__init__.py")):
        module.with_name("__pycache__").touch()
    cache.mkdir()
    cache.chmod(mode)

    environment = {"PYTHONPATH": install, "HOME": os.devnull, "TMPDIR": tmp_path}
    height = subprocess.check_output([sys.executable, "-c", DERIVE_THE_NECK], env=environment)
    assert np.isfinite(float(height))
    assert any(cache.iterdir()) == is_cached
