"""A bot may start processes, and pays for all that they do."""

import os
import platform
import sys
import venv
from pathlib import Path

import pytest
from helpers import needs_sandbox, one_game, write

pytestmark = needs_sandbox

PRELUDE = """
import concurrent.futures, ctypes, multiprocessing as mp, os, signal, subprocess, time
def work(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
    return 1
def in_pool(pool):
    with pool: assert sum(pool.map(work, [0.05] * 4)) == 4
def unaccounted():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for _ in range(100):
        read, write = os.pipe()
        if os.fork() == 0:
            work(0.002), os.kill(os.getpid(), signal.SIGKILL)
        os.close(write), os.read(read, 1), os.close(read)
def shared():
    value, queue = mp.Value("i", 1), mp.Queue()
    def job():
        value.value += work(0.2)
        queue.put(None)
    mp.Process(target=job).start(), queue.get()
    assert value.value == 2
"""
FIFTH_OF_A_SECOND = {
    "a pool": "in_pool(mp.Pool(2))",
    "a pool as on Windows": "in_pool(mp.get_context('spawn').Pool(2))",
    "an executor": "in_pool(concurrent.futures.ProcessPoolExecutor(2))",
    "shared memory": "shared()",
    "a program": "subprocess.run(['perl', '-e', '1 while (times)[0] + (times)[1] < 0.21'], check=True)",
    "short lives whose accounts are discarded": "unaccounted()",
}


def bot(first_move, setup=""):
    source = f"""
def choose(turn):
    if not turn.history:
        before = turn.time_left()
        {first_move}
        turn.note(spent=before - turn.time_left())
    return turn.legal[0]"""
    return write("bot.py", PRELUDE + setup + source)


@pytest.mark.parametrize("name", FIFTH_OF_A_SECOND)
def test_children_are_charged_and_the_bots_own_clock_shows_it(name):
    record = one_game(bot(FIFTH_OF_A_SECOND[name]), time="10s")
    assert record.exits == []
    assert record.cpu[0] >= 0.2
    assert record.notes[0]["spent"] == pytest.approx(record.cpu[0], rel=0.2)


def test_a_programs_short_lived_children_do_not_beat_the_clock():
    source = r"""
        #!/usr/bin/perl
        $| = 1; $SIG{CHLD} = "IGNORE"; <STDIN>; print qq({"ready": true}\n); <STDIN>;
        for (1..2000) { fork or do { $x++ for 1..100_000; exit }; wait }
    """
    write("perl/run.sh", source)
    record = one_game("perl", time="300ms")
    assert (record.ending, record.exits[0].reason[:4]) == ("timeout", "used")


def test_a_python_that_a_program_starts_can_use_a_pool():
    write(
        "team/run.sh",
        "#!/bin/sh\npython -c 'import multiprocessing as m; print(m.Pool(2).map(abs, [-7]))' >&2",
    )
    assert one_game("team").logs[0] == "[7]\n"


def test_a_fork_that_the_referee_would_not_see_fails():
    assert one_game(bot("assert ctypes.CDLL(None).fork() == -1")).exits == []


@pytest.mark.skipif(platform.machine() != "x86_64", reason="calls clone by its number")
def test_a_child_cannot_be_made_to_kill_its_parent_as_if_from_outside():
    attempt = "os.system(''); ctypes.CDLL(None).syscall(56, 9, 0, 0, 0, 0) or os._exit(0); time.sleep(0.2)"
    assert one_game(bot(attempt), time="1s").exits == []


def test_children_are_stopped_between_moves():
    helper = "child = mp.Process(target=work, args=[20]); child.start()"
    write(
        "slow.py",
        "import time\ndef choose(turn):\n time.sleep(len(turn.history) == 1)\n return turn.legal[0]",
    )
    record = one_game(bot("pass", setup=helper), "slow.py", time="2s")
    assert (record.exits, record.cpu[2] < 0.1) == ([], True)


def test_pages_that_children_share_count_once():
    setup = "held = b'1' * (150 << 20)"
    path = bot("with mp.Pool(4) as pool: pool.map(time.sleep, [0.2] * 4)", setup)
    assert one_game(path, time="5s", memory=300).exits == []


def test_a_crash_is_noticed_though_children_hold_the_pipes():
    record = one_game(
        bot("mp.Process(target=time.sleep, args=[20]).start(); os._exit(3)"), time="1s"
    )
    assert "exit status 3" in record.exits[0].reason


def test_too_many_children_forfeit():
    record = one_game(bot("[os.fork() or os._exit(0) for _ in range(100)]"), time="20s")
    assert (record.ending, "64 processes" in record.exits[0].reason) == ("memory", True)


@pytest.mark.parametrize("abi", [1, 3, 5])
def test_on_older_landlock_a_bot_signals_its_child_and_nobody_else(abi):
    venv.create("env")
    older = f"""
        import sys
        sys.path += {[path for path in sys.path if path]}
        from arena.bots.sandbox import landlock
        landlock.landlock_abi = lambda: {abi}
    """
    write(next(Path("env/lib").glob("python*/site-packages")) / "sitecustomize.py", older)
    script = f"""
        #!/bin/sh
        sleep 20 & kill $! && echo stopped its child >&2
        kill -0 {os.getpid()} || echo cannot reach the referee >&2
        cat {write("secret", "cards").absolute()} >&2
    """
    write("shell/run.sh", script)
    log = one_game("shell", python=str(Path("env/bin/python").absolute())).logs[0]
    assert "stopped its child" in log
    assert "cannot reach the referee" in log
    assert "secret: Permission denied" in log
