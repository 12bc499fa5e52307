# SPDX-License-Identifier: BSD-2-Clause
"""ibpmd on a simulated host, with SubnetManager's ways to ask it."""
from typing import Sequence

from .installation import SANITIZER_ENVIRONMENT, require_no_sanitizer_report
from .manager import SubnetManager
from .process import PATIENCE, HarnessError, read_text


class Daemon(SubnetManager):
    def start(self, wait: bool = True, words: Sequence[str] = ()) -> "Daemon":
        assert self.process is None
        keys = [f"-o{key}={value}" for key, value in self.keys.items() if value is not None]
        with (self.folder / "ibpmd.log").open("wb") as log, \
                (self.folder / "ibpmd.out").open("wb") as output:
            self.process = self.simulator.spawn_client(
                str(self.installation.prefix / "sbin/ibpmd"), [*keys, *words], self.host,
                {**SANITIZER_ENVIRONMENT, **self.environment},
                [*self.installation.sanitizer_preloads, *self.preloads], cwd=self.folder,
                stdout=output, stderr=log)
        if wait:
            self.wait_until_swept()
        return self

    def selftest(self, *words: str) -> tuple[int, str]:
        """The exit status and the report of `ibpmd --selftest WORDS`."""
        self.start(wait=False, words=["--selftest", *words])
        assert self.process
        try:
            status = self.process.wait(2 * PATIENCE)
        finally:
            self.kill()
        require_no_sanitizer_report(self.log())
        return status, read_text(self.folder / "ibpmd.out")

    def stop(self) -> None:
        if process := self.process:
            try:
                process.terminate()
                process.wait(PATIENCE)
            finally:
                self.kill()
            if process.returncode != 0:
                raise HarnessError(f"ibpmd exited with {process.returncode}\n{self.log()}")

    def wait_until_swept(self, timeout: float = PATIENCE) -> None:
        self.wait_for(lambda: self.try_ibpm("sweep").returncode == 0, "a sweep", timeout)

    def log(self) -> str:
        return read_text(self.folder / "ibpmd.log")

    def diagnosis(self) -> str:
        return self.log()[-3000:]
