"""As much of PySpark as driver.py uses, in one process. It notes what it is asked for in the folder $SEEN."""

import os


def note(name, text):
    with open(os.path.join(os.environ["SEEN"], name), "a") as file:
        print(text, file=file)


class SparkConf:
    def setAll(self, pairs):
        for name, value in pairs:
            note("settings", f"{name}={value}")
        return self


class SparkFiles:
    @staticmethod
    def get(name):
        return os.path.join(os.environ["SEEN"], name)


class Broadcast:
    def __init__(self, value):
        self.value = value

    def destroy(self):
        note("released", "broadcast")


class RDD:
    def __init__(self, compute):
        self.compute = compute

    def mapPartitionsWithIndex(self, function):
        return RDD(lambda: [list(function(i, iter(items))) for i, items in enumerate(self.compute())])

    def partitionBy(self, count, place):
        def compute():
            partitions = [[] for _ in range(count)]
            for items in self.compute():
                for item in items:
                    partitions[place(item[0])].append(item)
            return partitions

        return RDD(compute)

    def cleanShuffleDependencies(self):
        note("released", "shuffle")


class SparkContext:
    broadcast = Broadcast

    def __init__(self, conf):
        note("contexts", "started")

    def addFile(self, address):
        note("files", address)

    def parallelize(self, _, count):
        return RDD(lambda: [[]] * count)

    def union(self, all):
        return RDD(lambda: [items for each in all for items in each.compute()])

    def runJob(self, rdd, function, partitions):
        return [item for i in partitions for item in function(iter(rdd.compute()[i]))]

    def statusTracker(self):
        return self

    def getActiveStageIds(self):
        return []

    getStageInfo = None

    def stop(self):
        note("contexts", "stopped")
