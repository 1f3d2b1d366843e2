"""How an outside program is found, started, logged and ended, whatever its protocol."""

import copy
import pickle

import psutil
import pytest

from agents import AgentError, load_agent
from agents.base import ForfeitError
from agents.protocols import host
from agents.specs import parse_spec, rules_for
from tafl_env import Game, Reason, Rules
from tests.support import has_ended, wait_until
from training import play_match

BRANDUBH = Rules.load("brandubh")
ONE_MOVE = 'echo hello; while read -r line; do case $line in play*) echo "move d2-c2";; esac; done'


@pytest.mark.parametrize(
    ("body", "error", "cause"),
    [
        ("wait", AgentError, "could not start: it hung: no 'hello'"),
        ("echo no java >&2; exit 1", AgentError, "start: it died; its standard error ended 'no j"),
        ("echo hello; wait", ForfeitError, "hung: no 'move'"),
        ("echo hello; exec yes status thinking", ForfeitError, "hung: no 'move'"),
        ("echo hello; echo out of memory >&2; exit 3", ForfeitError, "died.*'out of memory'"),
        ("echo hello; echo move a1-b1; wait", ForfeitError, "bad move: a1-b1 is illegal"),
        ("echo hello; echo move fast; wait", ForfeitError, "bad move: 'fast' is not a move"),
        ("echo hello; echo error -1 no rules; wait", ForfeitError, "gave up: 'no rules'"),
    ],
)
def test_an_engine_that_misbehaves_leaves_no_process(script, monkeypatch, body, error, cause):
    path = script(f"sleep 900 &\necho $$ $! > pids\n{body}")
    if "hung" in cause:
        monkeypatch.setattr(host, "GRACE_SECONDS" if "hello" in body else "START_SECONDS", 0.3)
    with pytest.raises(AgentError, match=cause) as caught:
        load_agent(f"engine:{path},time=0.01,reserve=0", BRANDUBH).choose(Game(BRANDUBH))
    assert caught.type is error
    for pid in map(int, path.with_name("pids").read_text().split()):
        wait_until(lambda pid=pid: not psutil.pid_exists(pid) or has_ended(psutil.Process(pid)))


def test_a_forfeit_counts_in_no_score_and_the_match_goes_on(script):
    result = play_match(BRANDUBH, f"engine:{script('echo hello')}", "random", 2, workers=1)
    assert {game.outcome.reason for game in result.games} == {Reason.FORFEIT}
    forfeits = {"the engine my engine died; its output ended 'hello'": 2}
    assert result.to_dict()["score"] is None and result.forfeits == forfeits


def test_an_engine_is_judged_by_no_quiet_limit_that_it_does_not_know(script):
    texts = "easy", f"engine:{script('')},knows=quiet_limit", f"engine:{script('')}"
    specs = [parse_spec(text, BRANDUBH) for text in texts]
    assert rules_for(BRANDUBH, specs[:2]).quiet_limit == 100
    assert rules_for(BRANDUBH, specs) == BRANDUBH.replace(quiet_limit=0)


@pytest.mark.parametrize(("kind", "variant"), [("engine", "brandubh"), ("uci", "copenhagen")])
def test_an_engine_that_cannot_start_stops_the_match(script, tafl, kind, variant):
    path = script("echo 'no network file' >&2; exit 1")
    error = tafl("match", variant, f"{kind}:{path}", "random", "--workers", 1, status=2).err
    assert "could not start" in error and "no network file" in error


def test_standard_error_is_logged_and_never_obeyed(script, tmp_path):
    path = script(f"echo move ordering took 3 ms >&2; {ONE_MOVE}")
    agent = load_agent(f"engine:{path},log={tmp_path / 'log'}", BRANDUBH)
    assert str(agent.choose(Game(BRANDUBH))) == "d2-c2"
    agent.close()
    log = (tmp_path / "log").read_text()
    assert all(line in log for line in ("! move ordering", "> play attackers", "< move d2-c2"))


def test_an_engine_gets_a_folder_and_arguments(script, tmp_path):
    path = script(f'printf "%s|" "$@" > seen; {ONE_MOVE}')
    (engines := tmp_path / "engines").mkdir()
    ini = engines / "mine.ini"
    ini.write_text("[engine]\ndirectory=..\ncommand=my engine\narguments=-x 100%\n")
    for spec, folder, seen in (
        (f"{path},args=--net 'a b',dir={engines}", engines, "--net|a b|"),
        (ini, tmp_path, "-x|100%|"),
    ):
        agent = load_agent(f"engine:{spec}", BRANDUBH)
        agent.choose(Game(BRANDUBH))
        agent.close()
        assert (folder / "seen").read_text() == seen


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (" --fast", "give arguments as PATH,args="),
        (",args='a", "cannot be split"),
        (",dir=/no/such/folder", "does not exist"),
        (",log=/no/such/folder/log", "cannot write the log"),
        (",reserve=-1", "should be 0 to 60"),
        (",nodes=5", "has no option"),
    ],
)
def test_a_bad_option_is_refused(script, options, cause):
    with pytest.raises(AgentError, match=cause):
        load_agent(f"engine:{script('')}{options}", BRANDUBH)


def test_a_copy_starts_its_own_process(script):
    path = script(f"echo $$ >> pids; {ONE_MOVE}")
    agent = load_agent(f"engine:{path}", BRANDUBH)
    agent.choose(Game(BRANDUBH))
    for twin in (copy.copy(agent), copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))):
        assert str(twin.choose(Game(BRANDUBH))) == "d2-c2"
        twin.close()
    first, *others = map(int, path.with_name("pids").read_text().split())
    assert len(set(others)) == 3 and not has_ended(psutil.Process(first))
    agent.close()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("hrad", "did you mean"),
        ("easy --variant tablut", "sends the rules"),
        ("easy --protocol uci --side white", "--side goes with --protocol bologna"),
        ("easy --protocol bologna", "--side white"),
        ("easy --protocol bologna --side red", "white (the defenders)"),
        ("easy --protocol bologna --side white --timeout 0", "above 0"),
        ("easy --protocol bologna --side white --port 70000", "65535"),
    ],
)
def test_the_command_refuses_bad_input_before_it_speaks(tafl, monkeypatch, arguments, cause):
    with open(__file__) as source:
        monkeypatch.setattr("sys.stdin", source)
        printed = tafl("engine", *arguments.split(), status=2)
    assert cause in printed.err and not printed.out
