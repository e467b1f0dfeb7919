"""Whatever is typed or sent gets an answer or one clear error, and limits hold under a cap."""

import contextlib
import json
import re
import resource
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from helpers import after, run_arena
from hypothesis import given
from hypothesis import strategies as st

import arena
from arena.bots.gtp_seat import GtpSeat
from arena.bots.json_seat import JsonSeat
from arena.catalog import AGENTS, GAMES, find, parse_spec
from arena.play.seat import Forfeit
from arena.serving.gtp import GtpEngine

AWKWARD = [
    "",
    "0",
    "-1",
    "1e999",
    "nan",
    "9" * 30,
    "true",
    "é",
    "\0",
    "=",
    ":",
    "２",
    " 3 ",
    "0.5",
    "queen",
]
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from(["a1", "crash", "rules"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(
    st.data(),
    st.sampled_from([("game", name) for name in GAMES] + [("agent", name) for name in AGENTS]),
)
def test_any_spec_is_refused_clearly_or_reads_back(data, entry):
    kind, name = entry
    keys = st.sampled_from(
        [option.name for option in find(kind, name).Options.describe()] + AWKWARD[:3]
    )
    pairs = data.draw(
        st.lists(st.tuples(keys, st.sampled_from(AWKWARD) | st.integers(0, 20)), max_size=3)
    )
    with contextlib.suppress(arena.InputError):
        _, options = parse_spec(
            kind, f"{name}:{','.join(f'{key}={value}' for key, value in pairs)}"
        )
        assert parse_spec(kind, f"{name}:{options}")[1] == options


@given(
    st.binary(max_size=30)
    | st.dictionaries(
        st.sampled_from(["ready", "propose", "action", "notes", "fault", "reason", "x"]), JSON
    )
    .map(json.dumps)
    .map(str.encode)
)
def test_any_line_from_a_bot_is_a_legal_move_a_forfeit_or_waits(line):
    state = after("isolation", "d4")
    with contextlib.suppress(Forfeit, arena.IllegalActionError):
        said = JsonSeat._parse(None, line)
        json.dumps(said.notes, allow_nan=False)
        state.play(said.action)
        assert state.history[-1] in set(range(49)) - {24}


@given(
    st.lists(
        st.binary(max_size=6)
        | st.sampled_from([b"", b"=", b"= A1", b"=1 pass", b"? no", b"=\xff"]),
        max_size=12,
    )
)
def test_any_output_of_an_engine_answers_at_most_what_was_asked(lines):
    seat = GtpSeat.__new__(GtpSeat)
    seat._pending, seat._response = ["time_left B 1 1", "genmove B"], None
    with contextlib.suppress(Forfeit):
        is_answered = any(seat._hear(line) for line in lines)
        assert not is_answered or sum(line.lstrip()[:1] in (b"=", b"?") for line in lines) >= 2


GTP_WORDS = st.sampled_from(
    [*AWKWARD, "b", "W", "A1", "j9", "Z99", "pass", "resign", "9", "7.5", "#", "\t"]
)


@given(st.data())
def test_the_engine_answers_any_commands_in_form_and_plays_on(data):
    engine = GtpEngine("random", None)
    names = sorted(engine._commands.keys() - {"quit"})
    lines = st.tuples(
        st.sampled_from(["", "7 "]), st.sampled_from(names), st.lists(GTP_WORDS, max_size=3)
    )
    commands = [
        f"{number}{name} {' '.join(words)}"
        for number, name, words in data.draw(st.lists(lines, max_size=8))
    ]
    *answers, last = engine.converse([*commands, "clear_board", "genmove b"])
    assert len(answers) == len(commands) + 1
    assert all(
        re.fullmatch(r"[=?]7? .*\n\n", answer, re.DOTALL) and answer.count("\n\n") == 1
        for answer in answers
    )
    assert last.startswith("= ")


SAMPLES = {
    "a.sgf": b"(;GM[1]SZ[9]KM[7.5]RE[B+R]AB[aa];W[ee];B[dd](;W[])(;W[cc]))",
    "a.csv": b"1," * 9 + b"0," * 27 + b"1,10",
    "a.jsonl": b'{"id":1,"game":"jass","seats":["a","b","a","b"],"start":{"seed":1},"actions":[36],"scores":[1,0,1,0],"ending":"crash"}',
}


@given(
    st.sampled_from(list(SAMPLES)),
    st.integers(0, 120),
    st.integers(0, 3),
    st.sampled_from([b"", b"(", b"]", b"9", b"-", b'"', b"\xff", b"\n", b"z", b"[]", b"."]),
)
def test_any_damage_to_a_record_is_reported_by_line_or_leaves_a_legal_game(
    name, place, cut, insert
):
    text, reports = SAMPLES[name], []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(text[:place] + insert + text[place + cut :])
        for record in arena.read_records(Path(folder, name), reports.append):
            assert len(list(arena.replay(record))) == len(record.actions) + 1
    assert all(re.search(rf"{name}, line [12]: ", report) for report in reports)


def sparse(name, size):
    with open(name, "wb") as file:
        file.truncate(size)


def bomb(name, files, size):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number in range(files):
            archive.writestr(f"{number}.py", bytes(size))


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize(
    ("prepare", "command", "cause"),
    [
        (lambda: sparse("a.toml", 1 << 33), "play a.toml", "limit of 1 MB"),
        (
            lambda: Path("a.toml").write_text("game = " + "[" * 100_000),
            "play a.toml",
            "nested too deeply",
        ),
        (
            lambda: sparse("book", 1 << 33),
            "play isolation random greedy --book book",
            "limit of 16 MB",
        ),
        (lambda: sparse("a.sgf", 1 << 33), "replay a.sgf", "limit of 64 MB"),
        (lambda: sparse("a.jsonl", 1 << 33), "replay a.jsonl", "limit of 4 MB"),
        (lambda: Path("a.txt").write_text("1" * 10**7), "solve sudoku a.txt", "65,536"),
        (lambda: sparse("bot.py", 1 << 33), "check isolation bot.py", "200 MB"),
        (lambda: bomb("a.zip", 21, 10 << 20), "check isolation a.zip", "200 MB"),
        (lambda: bomb("a.zip", 5001, 0), "check isolation a.zip", "5,000 files"),
        (None, "play isolation" + " random" * 1001, "1,000"),
        (None, "play isolation:players=3" + " random" * 200, "500,000"),
        (None, "play isolation random greedy --games 10000001", "10,000,000"),
        (None, "solve isolation --memory 99999", "32,000 MB"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_past_a_limit_the_refusal_is_quick_and_small(prepare, command, cause):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    if prepare:
        prepare()
    assert cause in run_arena(*command.split(), status=2, preexec_fn=cap).stderr
