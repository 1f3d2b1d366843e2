"""Every kind of agent, by name. A new search is one file, and one line here."""

from agents.alphabeta.entry import AlphaBetaSearch, CarelessKind, EasyKind
from agents.base import AgentError
from agents.human.agent import HumanKind
from agents.mcts.entry import TreeSearch
from agents.protocols.outside import HOSTS
from agents.search.base import Search
from agents.search.kind import Kind
from agents.search.policy import PolicyKind
from agents.simple import PythonAgent, RandomAgent
from tafl_env.inputs.settings import shorten, suggestion

CLASSIC = AlphaBetaSearch()  # the search that also plays without a network
RANDOM, PYTHON, CARELESS = Kind("random", RandomAgent), Kind("python", PythonAgent), CarelessKind()

KINDS: dict[str, Kind] = {
    kind.name: kind
    for kind in (
        RANDOM,
        EasyKind(),
        CARELESS,
        CLASSIC,
        TreeSearch(),
        PolicyKind(),
        HumanKind(),
        PYTHON,
        *HOSTS,
    )
}


def searches() -> dict[str, Search]:
    return {name: kind for name, kind in KINDS.items() if isinstance(kind, Search)}


def search_of(name: str) -> Search:
    """The search that a recipe or a model file names."""
    known = searches()
    if (search := known.get(name.strip().lower())) is None:
        raise AgentError(f"no search {shorten(name)}; {suggestion(name, known)}")
    return search
