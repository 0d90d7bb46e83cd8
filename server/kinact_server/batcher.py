"""One network step for all the streams that are waiting."""

import asyncio
from itertools import islice

from kinact_models.engine import Engine, Request, Result


class Batcher:
    """Collects the steps asked for in one turn of the event loop, and runs them in the next.

    It never waits for company, so a lone stream pays nothing, and batches grow with the load.
    The step runs on the loop: it is shorter than handing it to a thread would be.
    """

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._waiting: list[tuple[list[Request], asyncio.Future[list[Result]]]] = []

    async def step(self, requests: list[Request]) -> list[Result]:
        if not requests:
            return []
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._flush)
        answer: asyncio.Future[list[Result]] = loop.create_future()
        self._waiting.append((requests, answer))
        return await answer

    def _flush(self) -> None:
        waiting = [(own, answer) for own, answer in self._waiting if not answer.cancelled()]
        self._waiting = []
        try:
            results = iter(self.engine.step([request for own, _ in waiting for request in own]))
        except Exception as error:
            for _, answer in waiting:
                answer.set_exception(error)
        else:
            for own, answer in waiting:
                answer.set_result(list(islice(results, len(own))))
