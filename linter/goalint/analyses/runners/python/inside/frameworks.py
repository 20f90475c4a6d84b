"""Collects a suite once, with pytest or unittest, and then runs any of its tests on request.

Each framework starts as usual. Where it would run the tests, it calls `serve` with a `Framework` instead. A hit is a
statement under test that ran (`targets.py`). The hits of shared set-up count for each test that may rely on it.
"""

from __future__ import annotations

import os
import time
import unittest
from collections.abc import Callable, Generator, Iterator
from typing import Any, Protocol

from .targets import Targets


class Listener(Protocol):
    def starting(self, name: str) -> None: ...

    def ended(self, name: str, seconds: float, shared_hits: set[int], failure: str) -> bool:
        """Tells whether to go on. `shared_hits` came from set-up that other tests share."""


class Framework(Protocol):
    tests: dict[str, Any]

    def run(self, names: list[str], listener: Listener, explain: bool) -> None:
        """`explain` asks for the text of each failure, which costs time."""


def _by_unique_name(pairs: Iterator[tuple[str, Any]]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for name, test in pairs:
        named[f"{name} #{len(named)}" if name in named else name] = test
    return named


def run_pytest(arguments: list[str], plugin: object) -> int:
    """Runs pytest with a plugin, in this process and in the tests' own order."""
    import pytest

    class InProcess:
        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
            early_config.known_args_namespace.cov_source = []  # This turns pytest-cov off.
            yield

        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
            # Tests must run in this process, so pytest-xdist and pytest-forked are turned off.
            vars(config.option).update(numprocesses=0, dist="no", color="no", maxfail=0, forked=False)
            config.option.basetemp = os.environ["GOALINT_BASETEMP"]
            yield

    return int(pytest.main(["-p", "no:randomly", "-q", *arguments], plugins=[InProcess(), plugin]))


def with_pytest(arguments: list[str], targets: Targets, serve: Callable[[Framework], None]) -> int:
    import pytest

    class Plugin:
        def __init__(self) -> None:
            self.tests: dict[str, Any] = {}
            self._by_fixture: dict[str, set[int]] = {}
            self._failure = ""
            self._explain = False

        @pytest.hookimpl(tryfirst=True)
        def pytest_runtestloop(self, session: Any) -> bool | None:
            if session.testsfailed:
                return None
            self._session = session
            self.tests = _by_unique_name((item.nodeid, item) for item in session.items)
            serve(self)
            return True

        @pytest.hookimpl(hookwrapper=True)
        def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
            earlier = targets.take_hits()
            yield
            if fixturedef.scope != "function":
                self._by_fixture.setdefault(fixturedef.argname, set()).update(targets.hits)
            targets.hits.update(earlier)

        def pytest_runtest_logreport(self, report: Any) -> None:
            if report.failed and not self._failure:
                self._failure = (self._explain and report.longreprtext) or "failed"
                # pytest then tears down every fixture, as it does for the last test.
                self._session.shouldfail = not self._explain

        def run(self, names: list[str], listener: Listener, explain: bool) -> None:
            self._explain = explain
            self._session.config.option.tbstyle = "short" if explain else "native"
            items = [self.tests[name] for name in names]
            for place, item in enumerate(items):
                listener.starting(names[place])
                self._failure, began = "", clock()
                following = items[place + 1] if place + 1 < len(items) else None
                item.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
                fixtures = getattr(item, "fixturenames", ())
                shared = {hit for fixture in fixtures for hit in self._by_fixture.get(fixture, ())}
                if not listener.ended(names[place], clock() - began, shared, self._failure):
                    break

    return run_pytest(arguments, Plugin())


def with_unittest(arguments: list[str], targets: Targets, serve: Callable[[Framework], None]) -> int:
    class Program(unittest.TestProgram):
        test: unittest.TestSuite

        def runTests(self) -> None:
            serve(_Unittest(self.test, targets))

    Program(module=None, argv=["python -m unittest", *arguments])
    return 0


class _Unittest(unittest.TestResult):
    def __init__(self, suite: Any, targets: Targets) -> None:
        super().__init__()
        self.tests = _by_unique_name(("::".join(test.id().rsplit(".", 2)), test) for test in flattened(suite))
        self._names = {id(test): name for name, test in self.tests.items()}
        self._targets = targets
        self._shared: set[int] = set()

    def run(self, names: list[str], listener: Listener, explain: bool) -> None:
        self._listener = listener
        unittest.TestSuite(self.tests[name] for name in names).run(self)
        if names and (failure := self._take_failure()):  # A class's or a module's set-up failed.
            listener.ended(names[-1], 0, set(), failure)

    def startTest(self, test: unittest.TestCase) -> None:
        self._shared |= self._targets.take_hits()
        self._listener.starting(self._names[id(test)])
        self._began = clock()

    def stopTest(self, test: unittest.TestCase) -> None:
        if not self._listener.ended(self._names[id(test)], clock() - self._began, self._shared, self._take_failure()):
            self.stop()

    def _take_failure(self) -> str:
        texts = [text for _, text in self.errors + self.failures]
        texts += ["unexpected success"] * len(self.unexpectedSuccesses)
        self.errors, self.failures, self.unexpectedSuccesses = [], [], []
        return "".join(texts)


def flattened(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.TestSuite):
        for member in suite:
            yield from flattened(member)
    else:
        yield suite


def clock(read: Callable[[], float] = time.perf_counter) -> float:
    """The real clock, held where a library that freezes time does not find it."""
    return read()
