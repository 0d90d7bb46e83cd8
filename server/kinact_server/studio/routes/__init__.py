"""The studio's routes, under `/studio/api`. They serve its own page, and are not part of `/v1`."""

from typing import Annotated

from fastapi import Depends, Request

from kinact_server.studio.studio import Studio


async def _current_studio(request: Request) -> Studio:
    studio: Studio = request.app.state.studio
    return studio


CurrentStudio = Annotated[Studio, Depends(_current_studio)]
