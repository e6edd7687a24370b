import asyncio

from thoughtline.turns import FairQueue


async def order_of(jobs, slots=1):
    queue, order = FairQueue(slots), []

    async def run(tenant, cost):
        async with queue.turn(tenant, cost):
            order.append((tenant, cost))
            await asyncio.sleep(0.001)

    await asyncio.gather(*(run(*job) for job in jobs))
    return order


async def test_a_calm_tenant_does_not_wait_behind_a_greedy_one():
    assert (await order_of([("greedy", 100)] * 40 + [("calm", 100)])).index(("calm", 100)) <= 2


async def test_short_work_goes_first():
    assert await order_of([("a", 50), ("a", 900), ("a", 5)]) == [("a", 50), ("a", 5), ("a", 900)]


async def test_one_tenant_leaves_a_slot_for_the_next():
    assert (await order_of([("greedy", 1)] * 5 + [("calm", 1000)], slots=2))[1] == ("calm", 1000)


async def test_a_cancelled_job_frees_its_turn_whether_it_ran_or_waited():
    queue = FairQueue(1)

    async def hold():
        async with queue.turn("a"):
            await asyncio.Event().wait()

    tasks = [asyncio.create_task(hold()) for _ in range(3)]
    await asyncio.sleep(0.01)
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    async with asyncio.timeout(5), queue.turn("b"):
        assert all(task.cancelled() for task in tasks)


async def test_a_paused_tenant_waits_while_the_others_go_on():
    queue, done = FairQueue(1), []

    async def job(tenant):
        async with queue.turn(tenant):
            done.append(tenant)

    queue.pause({"a"})
    paused = asyncio.create_task(job("a"))
    await asyncio.create_task(job("b"))
    assert done == ["b"]
    queue.pause(())
    await paused
    assert done == ["b", "a"]
