import asyncio
import threading

from appliance.runtime.workers import Lane, Rank, Workers


def run_held_back(threads, jobs):
    """Queues every job while the workers are busy, then lets them go."""

    async def main():
        workers, gate, held = Workers(threads, "test"), threading.Event(), threading.Semaphore(0)
        hold = Lane("hold", Rank.QUICK, lambda _: [held.release() or gate.wait()])
        holding = [asyncio.create_task(workers.run(hold, None)) for _ in range(threads)]
        for _ in holding:
            await asyncio.to_thread(held.acquire)
        tasks = [asyncio.create_task(workers.run(lane, item, **more)) for lane, item, more in jobs]
        await asyncio.sleep(0)
        gate.set()
        results = await asyncio.gather(*tasks, return_exceptions=True)
        workers.close()
        return results

    return asyncio.run(main())


def test_urgent_work_goes_first_and_like_work_goes_together():
    batches = []

    def record(items):
        batches.append(list(items))
        return items

    speech, llm = Lane("speech", Rank.SPEECH, record, batch=2), Lane("llm", Rank.LLM, record)
    jobs = [(llm, "llm", {}), (speech, "operator", {"after": 60})]
    jobs += [(speech, "caller 1", {}), (speech, "caller 2", {})]
    assert run_held_back(1, jobs) == ["llm", "operator", "caller 1", "caller 2"]
    assert batches == [["caller 1", "caller 2"], ["operator"], ["llm"]]


def test_one_bad_item_does_not_fail_its_batch():
    invert = Lane("invert", Rank.SPEECH, lambda items: [1 / item for item in items], batch=3)
    first, bad, last = run_held_back(1, [(invert, item, {}) for item in (1, 0, 2)])
    assert (first, type(bad), last) == (1, ZeroDivisionError, 0.5)


def test_spare_work_leaves_a_worker_for_speech():
    async def main():
        workers, gate = Workers(2, "test"), threading.Event()
        slow = Lane("slow", Rank.PASSAGE, lambda _: [gate.wait(30)], spare=True)
        waiting = [asyncio.create_task(workers.run(slow, None)) for _ in range(3)]
        await asyncio.sleep(0.1)
        await workers.run(Lane("speech", Rank.SPEECH, lambda _: [gate.set()]), None)
        assert await asyncio.gather(*waiting) == [True] * 3
        workers.close()

    asyncio.run(main())
