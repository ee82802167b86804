"""The OpenMAS predators of Abramson and Mittu: roles where a team forms, a policy elsewhere."""

from baselines.openmas.evaluation import Predators, evaluate, record
from baselines.openmas.network import Network
from baselines.openmas.td import RULES, TDRule, train
from baselines.openmas.walks import WALKS

__all__ = ["RULES", "WALKS", "Network", "Predators", "TDRule", "evaluate", "record", "train"]
