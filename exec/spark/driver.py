"""Runs the stages of a PQL query on Spark. It sees only frames of bytes: see frames.go and requests.go."""

import concurrent.futures, contextlib, errno, fcntl, itertools, json, os, pathlib, platform, socket, struct, subprocess, tempfile

from pyspark import SparkConf, SparkContext, SparkFiles

END, FAILED, PROGRESS, TOO_LARGE = -1, -2, -3, -4
SEAL_BYTES = 16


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


def start_task(results, said):
    command, env = [SparkFiles.get("pql-task")], dict(os.environ, PQL_TASK=str(results))
    try:
        return subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=said, stderr=said, pass_fds=[results])
    except OSError as error:
        if error.errno in (errno.ENOEXEC, getattr(errno, "EBADARCH", errno.ENOEXEC)):
            raise RuntimeError(f"pql-platform:{platform.system()} {platform.machine()}:") from None
        raise
    finally:
        os.close(results)


def run_task(number, spec, blocks):
    """Pipes blocks through pql, which reads all of them before it writes any."""
    ours, theirs = os.pipe()
    with tempfile.TemporaryFile() as said, open(ours, "rb") as results:
        task = start_task(theirs, said)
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


def to_pages(deal, partition, blocks):
    pages = deal["Pages"].get(str(partition))
    if not pages:
        return
    offset = seals = 0
    for _, block in blocks:
        yield pages["First"] + min(offset // deal["PageBytes"], pages["Count"] - 1), block
        offset += len(block)
        seals += len(block) == SEAL_BYTES
    if seals != deal["Senders"]:  # else Spark would keep the pages of a partition that was cut short
        raise RuntimeError("some blocks are missing")


def up_to(most, blocks):
    kept, size = [], 0
    for tag, block in blocks:
        size += len(block)
        if not 0 < most < size:
            kept.append((tag, block))
    return [(TOO_LARGE, struct.pack("<q", size))] if 0 < most < size else kept


class Driver:
    """Has a method for each request, which returns the frames of its answer, if any."""

    def __init__(self, channel):
        self.channel, self.requests = channel, frames(channel)
        self.pool = concurrent.futures.ThreadPoolExecutor(1)
        self.context, self.stages, self.specs = None, [], []

    def serve(self):
        for _, text in self.requests:
            request = json.loads(text)
            try:
                answer = (getattr(self, request["Do"])(request["With"]) or []) + [(END, b"")]
            except Exception as error:
                answer = [failure(error)]
            write(self.channel, answer)

    def locate(self, _):
        return [(0, os.fsencode(os.environ.get("SPARK_CONF_DIR") or os.path.join(os.environ["SPARK_HOME"], "conf")))]

    def start(self, request):
        self.context = SparkContext(conf=SparkConf().setAll(list(request["Settings"].items())))
        self.context.addFile(pathlib.Path(request["Binary"]).absolute().as_uri())  # spark.files is the user's

    def add_stage(self, blocks, partitions):
        self.stages.append(blocks.partitionBy(partitions, lambda tag: tag))

    def define(self, stage):
        spec = self.context.broadcast(next(self.requests)[1])
        self.specs.append(spec)

        def tasks(feed):
            source = self.stages[feed["From"]] if feed["From"] >= 0 else self.context.parallelize([], feed["Tasks"])
            skipped, first, count = feed["Skipped"], feed["First"], feed["Tasks"]
            return source.mapPartitionsWithIndex(
                lambda i, blocks: run_task(first + i - skipped, spec, blocks) if 0 <= i - skipped < count else ())

        self.add_stage(self.context.union([tasks(feed) for feed in stage["Feeds"]]), stage["Partitions"])

    def deal(self, deal):
        self.add_stage(self.stages[deal["From"]].mapPartitionsWithIndex(lambda i, blocks: to_pages(deal, i, blocks)), deal["Partitions"])

    def fetch(self, request):
        stage, most, tracker = self.stages[request["Stage"]], request["Most"], self.context.statusTracker()
        job = self.pool.submit(self.context.runJob, stage, lambda blocks: up_to(most, blocks), [request["Partition"]])
        while not concurrent.futures.wait([job], 0.2).done:  # this fails once pql has gone
            active = [info for info in map(tracker.getStageInfo, tracker.getActiveStageIds()) if info]
            done = {"Done": sum(info.numCompletedTasks for info in active), "Tasks": sum(info.numTasks for info in active)}
            write(self.channel, [(PROGRESS, json.dumps(done).encode())])
        return job.result()

    def release(self, _):
        while self.stages:
            self.stages.pop().cleanShuffleDependencies()
        while self.specs:
            self.specs.pop().destroy()


with socket.socket(socket.AF_UNIX) as link:
    link.connect(os.environ["PQL_SPARK_SOCKET"])
    driver = Driver(link.makefile("rwb"))
    try:
        driver.serve()
    finally:
        if driver.context:
            driver.context.stop()
