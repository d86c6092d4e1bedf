"""More run ids than have room in the metrics. benchmarks/ledger.py times the reading."""

import asyncio
import json

import pytest

from tallgrass import AsyncClient, Noul, Request
from tests.support.processes import tallgrass


@pytest.mark.anyio
async def test_the_series_stay_under_their_cap_and_the_ledger_has_every_run(server, full_size):
    count, billed = 100_000 if full_size else 520, []
    numbers = iter(range(count))

    async def work():
        for number in numbers:
            reply = await client.score(Request("", {"q": Noul()}, run_id=f"many {number}"))
            billed.append(reply.usage.billed_tokens)

    async with AsyncClient(server.address, batch_id="many") as client:
        await asyncio.gather(*(work() for _ in range(4)))
    samples = [sample for sample in server.samples() if "run" in sample.labels]
    assert len({s.labels["run"] for s in samples if s.labels["batch"] == "many"}) <= 501
    assert [s.value for s in samples if s.labels["run"] == "(other)"]
    found = json.loads(
        tallgrass("cost", "--scorer", server.address, "--batch=many", "--json").stdout
    )
    assert (len(found["runs"]), found["all"]["billed_tokens"]) == (count, sum(billed))
    print(f"\n{count:,} runs: {len(samples):,} series with a run's label")
