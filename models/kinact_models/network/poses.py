"""The core's rules for cleaning, blending and measuring poses, compiled: they run so often."""

from numba.extending import register_jitable

from kinact_core.skeleton import angles, cleaning, resampling
from kinact_models.compiling import compiled

for _helper in (*cleaning.HELPERS, *angles.HELPERS):
    register_jitable(_helper)

clean = compiled()(cleaning.clean)
blend = compiled()(resampling.blend)
angles_of = compiled()(angles.angles_of)
distance = cleaning.distance
locate = cleaning.locate
scale_of = cleaning.scale_of
