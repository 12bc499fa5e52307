# SPDX-License-Identifier: BSD-2-Clause
"""The benchmarks still measure what they say. No time is judged here."""
import pytest

from bench import Figure, Run, sweeps


@pytest.mark.slow
def test_the_contest_counts_each_monitors_mads(installation, folder):
    run = Run(installation, folder, folder / "run", quick=True, cores="any")
    figures = list(sweeps.small(run))
    perfmgr, aged, _, clean, _, storm = (f.value for f in figures
                                         if f.what.strip() == "MADs a port")
    switches = 20
    # PerfMgr reads port 0 too; ibpm asks each switch for its sum, in vain once errors rise.
    assert perfmgr == pytest.approx(2 * (192 + switches) / 192, abs=0.02)
    assert 1.2 < aged < 1.4 and 1.2 < clean < 1.35
    assert storm == pytest.approx((2 * 192 + switches) / 192, abs=0.05)
    assert [f.value for f in figures if f.unit == "Sets"] == [0]


@pytest.mark.parametrize("limits, missed", [({}, False), ({"at_most": 2}, False),
                                            ({"at_most": 1.9}, True), ({"at_least": 2}, False),
                                            ({"at_least": 2.1}, True)])
def test_a_figure_knows_whether_it_misses_its_target(limits, missed):
    assert Figure("a ratio", 2, "times", **limits).missed == missed
