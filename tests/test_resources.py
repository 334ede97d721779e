import pytest

from contactfold.resources import usable_cores, usable_memory

VERSION_1 = {
    "cpu/cpu.cfs_quota_us": "{quota}",
    "cpu/cpu.cfs_period_us": "100000",
    "memory/memory.limit_in_bytes": "{memory}",
}
VERSION_2 = {"cpu.max": "{quota} 100000", "memory.max": "{memory}"}


@pytest.mark.parametrize(("files", "none"), [(VERSION_1, "-1"), (VERSION_2, "max")])
def test_cgroup_limits_are_honoured(tmp_path, files, none):
    def limits(**values):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content.format(**values) + "\n")
        return usable_cores(tmp_path), usable_memory(tmp_path)

    unlimited = usable_cores(tmp_path), usable_memory(tmp_path)
    assert limits(quota=50_000, memory=2**28) == (1, 2**28)
    assert limits(quota=none, memory=none) == unlimited
