"""Time that passes only when a test, or a sleep, says so."""


class FakeClock:
    def __init__(self):
        self.now = 100.0
        self.slept = 0.0

    def perf_counter(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self.slept += seconds
