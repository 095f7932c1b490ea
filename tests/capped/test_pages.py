import gzip
from itertools import count, islice, repeat

import pytest
from aiohttp import web

MB = 1024 * 1024
WIDE = ",".join(f'l{n}="x"' for n in range(900))


def endless(lines):
    async def handler(request):
        response = web.StreamResponse(headers={"Content-Type": "text/plain"})
        await response.prepare(request)
        source = lines()
        while chunk := "".join(islice(source, 100)):
            await response.write(chunk.encode())
        return response

    return handler


async def bomb(_):
    member = gzip.compress(b"a 1\n" * MB)
    return web.Response(body=member * 2500, headers={"Content-Encoding": "gzip", "Content-Type": "text/plain"})


CASES = {
    "size": (endless(lambda: repeat("#" * 10_000 + "\n")), "body_size_limit of 256MB", 600),
    "inflated size": (bomb, "body_size_limit of 256MB", 300),
    "line": (endless(lambda: repeat("x" * 1000)), "line limit of 1048576 bytes", 300),
    "samples": (endless(lambda: repeat('a{b="c"} 1\n')), "limit of 2000000 samples before relabelling", 500),
    "label sets": (
        endless(lambda: (f'requests_total{{path="/{n}"}} 1\n' for n in count())),
        "limit of 500000 label sets before relabelling, which a sample_limit of 4000000 doubles; "
        "the largest family is requests_total, where the label path varies most",
        600,
    ),
    "labels of a page": (
        endless(lambda: (f'wide{{id="{n}",{WIDE}}} 1\n' for n in count())),
        "limit of 4000000 labels before relabelling",
        700,
    ),
    "labels of a sample": ("a{" + ",".join(f'l{n}="x"' for n in range(80_000)) + "} 1\n", "label_limit of 1000", 300),
    "other lines": (endless(lambda: (f"# HELP n{n} x\n" for n in count())), "1000000 lines that are no samples", 500),
    "names": (
        endless(lambda: (f"session_{n} 1\n" for n in range(200_000))),
        "limit of 20000 metric names before relabelling, which a sample_limit of 4000000 doubles; "
        "many start with 'session'",
        300,
    ),
}


@pytest.mark.parametrize("name", CASES)
async def test_a_page_past_a_limit_fails_alone(capped, exporter, name):
    page, message, megabytes = CASES[name]
    address = (await exporter(page)).address
    job = (
        f"  - {{job_name: bad, scrape_interval: 1h, scrape_timeout: 4m, static_configs: [{{targets: ['{address}']}}]}}"
    )
    async with capped(job, megabytes=megabytes, seconds=30) as running:
        assert message in (await running.targets())[0]["lastError"]
