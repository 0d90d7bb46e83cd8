"""The parts of a running server, which the routes share."""

from dataclasses import dataclass

from kinact_server.jobs.cameras import Cameras
from kinact_server.jobs.uploads import Uploads
from kinact_server.runtime.admission import Admission
from kinact_server.runtime.catalogue import Catalogue
from kinact_server.runtime.cluster import Cluster, RedisDirectory
from kinact_server.runtime.lifecycle import Lifecycle
from kinact_server.runtime.load import LoadMonitor
from kinact_server.runtime.registry import ModelRegistry
from kinact_server.runtime.settings import CameraAccess, Limits
from kinact_server.streams.demo import Demo
from kinact_server.streams.hub import Hub


@dataclass(frozen=True, kw_only=True)
class Service:
    limits: Limits
    registry: ModelRegistry
    hub: Hub
    uploads: Uploads
    cameras: Cameras
    camera_access: CameraAccess
    load: LoadMonitor
    cluster: Cluster
    lifecycle: Lifecycle
    admission: Admission
    demo: Demo | None


def create_service(
    catalogue: Catalogue,
    device: str,
    limits: Limits,
    *,
    camera_access: CameraAccess = CameraAccess.LOCAL,
    directory: RedisDirectory | None = None,
    demo: Demo | None = None,
) -> Service:
    registry = ModelRegistry(catalogue, device)
    hub = Hub(limits)
    uploads = Uploads(limits)
    load = LoadMonitor(limits.load)
    cluster = Cluster(hub, directory)
    lifecycle = Lifecycle(
        registry=registry, hub=hub, uploads=uploads, load=load, grace_seconds=limits.grace_seconds
    )
    admission = Admission(
        limits=limits, lifecycle=lifecycle, hub=hub, uploads=uploads, load=load, cluster=cluster
    )
    return Service(
        limits=limits,
        registry=registry,
        hub=hub,
        uploads=uploads,
        cameras=Cameras(limits.cameras),
        camera_access=camera_access,
        load=load,
        cluster=cluster,
        lifecycle=lifecycle,
        admission=admission,
        demo=demo,
    )
