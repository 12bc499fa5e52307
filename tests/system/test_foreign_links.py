# SPDX-License-Identifier: BSD-2-Clause
"""A manager that runs as root follows no link by which another user could choose its files."""
import os
import pwd

import pytest

pytestmark = pytest.mark.root
USER = pwd.getpwnam("daemon").pw_uid
SECRET = b"only root may read this\n"
# Every name that the manager, its children and its plugins open or create.
NAMES = ["state/ibpm.db", "state/ibpm.db-wal", "state/ibpm.db-shm", "state/ibpm.db-journal",
         "state/ibpm.db.lock", "state/totals", "state/totals.new", "state/totals.last",
         "state/mutes", "state/mutes.new", "state/state_dir.lock", "run/run_dir.lock",
         "run/snapshot", "run/snapshot.new", "run/journal", "run/control", "run/totals.txt",
         "run/totals.txt.new", "run/sm_state.table", "run/sm_state.table.new",
         "state/windows/job.window", "state/windows/job.window.new"]


def give_away(path):
    os.chown(path, USER, -1, follow_symlinks=False)
    return path


def link_as_user(link, target):
    link.symlink_to(target)
    return give_away(link)


@pytest.fixture
def victim(folder):
    """A folder of root's with one private file."""
    victim = folder / "victim"
    victim.mkdir()
    (victim / "secret").write_bytes(SECRET)
    (victim / "secret").chmod(0o600)
    return victim


@pytest.fixture
def manager(new_manager):
    """Not started. Its folders belong to another user."""
    manager = new_manager(keys={"plugins": "sqlite,text"})
    for name in ("run", "state", "state/windows"):
        (manager.folder / name).mkdir()
        give_away(manager.folder / name)
    return manager


def run_through_everything(manager):
    """Goes as far as the manager can with the files that it finds."""
    manager.start(wait=False).wait_for_log("SUBNET UP")
    manager.wait_for(lambda: manager.try_ibpm("sweep").returncode == 0 or
                     any("cannot" in line for line in manager.ibpm_log()))
    manager.try_ibpm("mark", "start", "job")
    manager.try_ibpm("mute", "n02", "--for", "1h")
    manager.stop()


def require_untouched(victim, manager):
    assert [file.name for file in victim.iterdir()] == ["secret"]
    status = (victim / "secret").stat()
    assert (status.st_uid, status.st_mode & 0o777) == (0, 0o600)
    assert (victim / "secret").read_bytes() == SECRET
    assert not [file for file in manager.folder.rglob("*")
                if file.is_file() and not file.samefile(victim / "secret")
                and SECRET.strip() in file.read_bytes()]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_no_file_is_made_or_changed_through_a_link(manager, victim, name):
    for target in ("new", "secret"):
        (manager.folder / name).unlink(missing_ok=True)
        link_as_user(manager.folder / name, victim / target)
        run_through_everything(manager)
        require_untouched(victim, manager)


@pytest.mark.parametrize("isolate", ["sqlite", "none"])
def test_the_fault_names_the_link_and_ends_when_it_is_removed(manager, victim, isolate):
    manager.keys["isolate"] = isolate
    link = link_as_user(manager.database, victim / "new")
    fault = manager.start().plugins()["sqlite"]["fault"]
    assert f"ibpm.db is a symbolic link of user {USER}" in fault
    link.unlink()
    manager.wait_for(lambda: not manager.plugins()["sqlite"]["fault"])
    assert manager.sql("SELECT * FROM sweeps")
    require_untouched(victim, manager)


@pytest.mark.parametrize("key, path", [("state_dir", "link"), ("state_dir", "link/below"),
                                       ("run_dir", "link"), ("sqlite.path", "link/below/ibpm.db"),
                                       ("node_name_map", "link/secret"), (None, "windows")])
def test_no_folder_is_entered_through_a_link(manager, victim, key, path):
    if key:
        manager.keys[key] = manager.state_dir / path
    else:
        (manager.state_dir / path).rmdir()
    link_as_user(manager.state_dir / path.split("/")[0], victim)
    run_through_everything(manager)
    assert any("is not followed" in line for line in manager.ibpm_log())
    require_untouched(victim, manager)


def test_a_link_cannot_leave_its_owners_folder_by_way_of_it(manager, victim):
    link_as_user(manager.state_dir / "link", "..")
    manager.keys["sqlite.path"] = manager.state_dir / "link/outside.db"
    assert "is not followed" in manager.start().plugins()["sqlite"]["fault"]
    assert not (manager.folder / "outside.db").exists()


@pytest.mark.parametrize("name", ["run/journal", "state/ibpm.db-wal", "state/ibpm.db-shm"])
def test_a_hard_link_is_not_written(manager, victim, name):
    manager.start().stop()
    (manager.folder / name).unlink(missing_ok=True)
    os.link(victim / "secret", manager.folder / name)
    run_through_everything(manager)
    require_untouched(victim, manager)


@pytest.mark.parametrize("owner", ["root", "user"])
def test_links_that_were_set_up_on_purpose_work(manager, folder, owner):
    disk = folder / "large-disk"
    (disk / "windows").mkdir(parents=True)
    (manager.state_dir / "windows").rmdir()
    for name in ("ibpm.db", "windows"):
        (manager.state_dir / name).symlink_to(disk / name)
        if owner == "user":
            give_away(manager.state_dir / name)
            give_away(disk)
    manager.start().ibpm("mark", "start", "job")
    assert manager.plugins()["sqlite"]["fault"] is None
    assert manager.sql("SELECT * FROM sweeps") and manager.database.is_symlink()
    assert (disk / "ibpm.db").is_file() and (disk / "windows/job.window").is_file()
