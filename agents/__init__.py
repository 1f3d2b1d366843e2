"""Players: the classic search, learned agents, and the specs that name them."""

from agents.base import Agent, AgentError, Candidate
from agents.specs import load_agent

__all__ = ["Agent", "AgentError", "Candidate", "load_agent"]
