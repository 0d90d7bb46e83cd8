"""How right the measures, the quality and the faults are, and what they cost.

KINACT_DATA=... python benchmarks/form.py [PART...]

With KINACT_SPLIT=train, it uses the training people, on whom settings are chosen.
"""

import sys

from harness.form import angles, expecting, judging, timing
from harness.scores import KEPT

PARTS = {
    "peaks": angles.peaks,
    "quality": judging.quality,
    "faults": judging.faults,
    "clinical_scores": judging.clinical_scores,
    "taught": judging.taught,
    "prescribed": expecting.prescribed,
    "cost": timing.cost,
}

if __name__ == "__main__":
    KEPT.mkdir(exist_ok=True)
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
