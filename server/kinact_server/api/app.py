"""The FastAPI application: its routes, and the middleware around them."""

from collections.abc import Collection
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import HTTPBearer

from kinact_server.api.access import AccessControl
from kinact_server.api.errors import add_error_handlers
from kinact_server.api.middleware import DiscardUnreadBody, IgnoreBlankParameters
from kinact_server.api.routes import (
    camera,
    demo,
    health,
    pages,
    recordings,
    sender,
    status,
    summary,
    watcher,
)
from kinact_server.runtime.service import Service
from kinact_server.studio.routes import activities, files, page
from kinact_server.studio.studio import Studio


def create_app(
    service: Service,
    token: str | None,
    allowed_origins: Collection[str],
    studio: Studio | None = None,
) -> FastAPI:
    app = FastAPI(
        title="kinact",
        version=version("kinact"),
        summary="Real-time action recognition from Kinect skeletons",
        docs_url=None,
        redoc_url=None,
    )
    app.state.service = service

    # This only describes the token on the OpenAPI page. AccessControl checks it.
    token_description = [Depends(HTTPBearer(auto_error=False))] if token else []
    app.include_router(recordings.router, dependencies=token_description)
    app.include_router(status.router, dependencies=token_description)
    app.include_router(summary.router, dependencies=token_description)
    app.include_router(health.router)
    app.include_router(sender.router)
    app.include_router(watcher.router)
    app.include_router(camera.router)
    app.include_router(pages.router)
    if service.demo:
        app.include_router(demo.create_router(service.demo))
    if studio:
        app.state.studio = studio
        for routes in activities, files, page:
            app.include_router(routes.router)

    # A request passes through these from the last to the first.
    app.add_middleware(
        AccessControl, token=token, allowed_origins=allowed_origins, is_studio=bool(studio)
    )
    # AccessControl decides who gets in. CORS only lets a page read its reply, or its refusal.
    app.add_middleware(
        CORSMiddleware, allow_origins=["*"], allow_methods=["*"], allow_headers=["*"]
    )
    app.add_middleware(DiscardUnreadBody)
    app.add_middleware(IgnoreBlankParameters)

    add_error_handlers(app)
    return app
