"""Group commit: writes that arrive together share a transaction, and each is answered only after it."""

import asyncio

from dateline.errors import StoreError
from dateline.store.log import Batch, Head, Log

MOST_WAITING = 100_000
_GATHER_SECONDS = 0.01


class Writer:
    """One transaction at a time, off the event loop."""

    def __init__(self, log: Log) -> None:
        self._log, self._batch = log, Batch()
        self._committed: asyncio.Future[Head] | None = None
        self._task: asyncio.Task[None] | None = None
        self.failure: str | None = None
        """Why the last transaction failed, if it did."""

    async def write(self, batch: Batch) -> Head:
        """Returns once `batch` is on disk, or raises `StoreError`."""
        if len(self._batch.traffic) + len(self._batch.editorial) > MOST_WAITING:
            raise StoreError(f"over {MOST_WAITING:,} writes are waiting for the database; try again shortly")
        self._batch.extend(batch)
        if self._committed is None:
            self._committed = asyncio.get_running_loop().create_future()
        if self._task is None:
            self._task = asyncio.create_task(self._commit())
        return await asyncio.shield(self._committed)

    async def _commit(self) -> None:
        while self._committed:
            batch, committed, self._batch, self._committed = self._batch, self._committed, Batch(), None
            try:
                committed.set_result((await asyncio.to_thread(self._log.append, batch))[0])
                self.failure = None
            except Exception as error:
                committed.set_exception(error)
                self.failure = str(error)
            if batch.traffic:
                await asyncio.sleep(_GATHER_SECONDS)
        self._task = None
