"""Runs the stages of a PQL query on Spark. It sees only frames of bytes: see frames.go."""

import concurrent.futures, contextlib, fcntl, itertools, json, os, socket, struct, subprocess, tempfile

from pyspark import SparkContext, SparkFiles

END, FAILED, PROGRESS = -1, -2, -3


def write(out, tagged):
    for tag, data in tagged:
        out.write(struct.pack("<iI", tag, len(data)))
        out.write(data)
    out.flush()


def failure(error):
    return FAILED, str(error).encode(errors="replace")


def frames(source):
    while len(head := source.read(8)) == 8:
        tag, size = struct.unpack("<iI", head)
        if len(data := source.read(size)) == size:
            yield tag, data


def run_task(number, spec, blocks):
    """Pipes blocks through pql, which reads all of them before it writes any."""
    ours, theirs = os.pipe()
    command, env = [SparkFiles.get("pql-task")], dict(os.environ, PQL_TASK=str(theirs))
    with tempfile.TemporaryFile() as said, open(ours, "rb") as results:
        task = subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=said, stderr=said, pass_fds=[theirs])
        os.close(theirs)
        try:
            with contextlib.suppress(AttributeError, PermissionError):  # larger pipes are only faster
                for pipe in ours, task.stdin:
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
            with contextlib.suppress(BrokenPipeError):  # the task says why
                write(task.stdin, itertools.chain([(number, spec.value)], blocks, [(END, b"")]))
            for tag, data in frames(results):
                if tag == FAILED:
                    raise RuntimeError(f"pql-error:{data.hex()}:")
                if tag == END:
                    return
                yield tag, data
            said.seek(0)
            raise RuntimeError(f"the task ended with status {task.wait()}: {said.read(4000).decode(errors='replace')}")
        finally:
            task.kill()
            task.wait()


def define(context, stages, stage, spec):
    def tasks(feed):
        source = stages[feed["From"]] if feed["From"] >= 0 else context.parallelize([], feed["Tasks"])
        skipped, first, count = feed["Skipped"], feed["First"], feed["Tasks"]
        return source.mapPartitionsWithIndex(
            lambda i, blocks: run_task(first + i - skipped, spec, blocks) if 0 <= i - skipped < count else ())

    stages.append(context.union([tasks(feed) for feed in stage["Feeds"]]).partitionBy(stage["Partitions"], lambda tag: tag))


def fetch(context, stage, request):
    skip, take = request["Skip"], request["Take"]
    return context.runJob(stage, lambda blocks: list(itertools.islice(blocks, skip, skip + take)), [request["Partition"]])


def serve(context, channel):
    stages, requests, tracker = [], frames(channel), context.statusTracker()
    pool = concurrent.futures.ThreadPoolExecutor(1)
    for _, text in requests:
        if "Feeds" in (request := json.loads(text)):
            define(context, stages, request, context.broadcast(next(requests)[1]))
            write(channel, [(END, b"")])
            continue
        job = pool.submit(fetch, context, stages[request["Stage"]], request)
        while not concurrent.futures.wait([job], 0.2).done:  # this fails once pql has gone
            active = [info for info in map(tracker.getStageInfo, tracker.getActiveStageIds()) if info]
            done = {"Done": sum(info.numCompletedTasks for info in active), "Tasks": sum(info.numTasks for info in active)}
            write(channel, [(PROGRESS, json.dumps(done).encode())])
        write(channel, [failure(job.exception())] if job.exception() else job.result() + [(END, b"")])


with socket.socket(socket.AF_UNIX) as link:
    link.connect(os.environ["PQL_SPARK_SOCKET"])
    channel, context = link.makefile("rwb"), None
    try:
        context = SparkContext()
        serve(context, channel)
    except Exception as error:
        write(channel, [failure(error)])
    finally:
        if context:
            context.stop()
