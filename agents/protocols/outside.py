"""The kinds of agent that are an outside program, one for each protocol."""

from typing import Any

from agents.base import AgentError
from agents.protocols.bologna_host import BolognaPlayer
from agents.protocols.host import OutsideAgent
from agents.protocols.opentafl_host import OpenTaflEngine
from agents.protocols.programs import PROGRAM_OPTIONS, Program, find_program
from agents.protocols.uci_host import UciEngine
from agents.search.kind import DEFAULT_SECONDS, Kind, Options, Reader, seconds, whole, words
from agents.sources import file_digest, named_files
from tafl_env import Rules
from tafl_env.inputs.settings import shorten

_NODES_SECONDS = 60.0  # the time of an engine that is limited by nodes; it only catches a hang
_LONGEST_RESERVE = 60
_QUIET_LIMIT = "quiet_limit"


def _reserve(key: str, text: str) -> float:
    if not (text.replace(".", "", 1).isdecimal() and float(text) <= _LONGEST_RESERVE):
        raise AgentError(f"{key}={shorten(text)} should be 0 to {_LONGEST_RESERVE} seconds")
    return float(text)


def _knows(key: str, text: str) -> str:
    if text.lower() != _QUIET_LIMIT:
        raise AgentError(f"{key}= takes only {_QUIET_LIMIT}, not {shorten(text)}")
    return _QUIET_LIMIT


class Host(Kind):
    """Its spec begins with the program's path."""

    travels = False

    def __init__(self, name: str, host: type[OutsideAgent], **own: Reader) -> None:
        shared = {"time": seconds, **dict.fromkeys(PROGRAM_OPTIONS, words), "knows": _knows}
        super().__init__(name, self._agent, shared | own)
        self._host = host

    def _agent(self, rules: Rules, seed: int, knows: str = "", **options: Any) -> OutsideAgent:
        return self._host(rules, seed, **options)

    def plays_by(self, rules: Rules, options: Options) -> Rules:
        """No protocol carries the quiet limit, which is our own addition to most variants."""
        return (
            rules if "knows" in options or not rules.quiet_limit else rules.replace(quiet_limit=0)
        )

    def prepare(self, options: Options, rules: Rules) -> Options:
        time = _NODES_SECONDS if "nodes" in options else DEFAULT_SECONDS
        found = {"time": time} | find_program(options)
        self._host.check_rules(rules)
        return found

    def depends_on(self, options: Options) -> dict[str, Any]:
        path, args = options["path"], options.get("args", [])
        folder = Program.at(path, args, options.get("dir"), None).folder or "."
        return {"files": [file_digest(path), *named_files(args, [folder])]}


HOSTS = (
    Host("engine", OpenTaflEngine, reserve=_reserve),
    Host("uci", UciEngine, nodes=whole(10**12)),
    Host("bologna", BolognaPlayer),
)
