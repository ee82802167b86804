"""What joins a batch's arrays to its kernels. It holds addresses, so a copy makes its own."""

import numpy as np

from rover_envs.core.packed import pack
from rover_envs.core.threads import shares_of
from rover_envs.rovers import global_state, layouts
from rover_envs.rovers.actions import Decoder
from rover_envs.rovers.kernels import Arrays, Stages
from rover_envs.rovers.motion import walls_of
from rover_envs.rovers.scene import SceneSource, scene_specs
from rover_envs.rovers.scoring import state as scoring_state
from rover_envs.rovers.scoring.available import Available
from rover_envs.rovers.scoring.payment import Payment
from rover_envs.rovers.scoring.records import Totals
from rover_envs.rovers.state import Worlds
from rover_envs.rovers.tables import Tables


class Link:
    def __init__(
        self,
        tables: Tables,
        arrays: Arrays,
        params: scoring_state.Params,
        payment: Payment,
        agents: tuple[str, ...],
        action_shape: tuple[int, ...],
        n_threads: int,
    ) -> None:
        n_worlds, calls_back = len(arrays.busy), len(arrays.before.step) > 0 or payment.is_own
        config, ledger = tables.config, arrays.ledger
        shares = shares_of(n_worlds, n_threads)
        self.stages = [Stages(share, arrays, tables, params, payment) for share in shares]
        self.is_all_compiled = not (calls_back or config.record_trajectories)
        self.decoder = Decoder(config, agents, action_shape, arrays.commands, n_threads)
        self.walls = walls_of(tables)
        self.layouts = pack(layouts.new_random_layouts(tables, arrays.worlds, arrays.lasting_pois))
        memory = *scoring_state.episode_memory(ledger), arrays.paid, arrays.own_paid
        self.episode_memory = [array for array in memory if array.size]
        self.available, self.totals = Available(tables), pack(ledger.totals)
        self.scene_source = pack(_scene_source(tables, arrays.worlds, ledger.totals))
        specs = scene_specs(config.n_rovers, config.n_pois).values()
        self.scene_specs = [((n_worlds, *shape), dtype) for shape, dtype in specs]
        self.state_scales = pack(global_state.state_scales(tables))


def _scene_source(tables: Tables, worlds: Worlds, totals: Totals) -> SceneSource:
    types = tables.rover_types, tables.poi_types
    opens, closes = tables.per_poi("open_steps").T.astype(np.int32, order="C")
    after = (tables.prerequisites @ 2 ** np.arange(len(tables.pois)))[tables.poi_types]
    payments = totals.poi_paid, totals.poi_observed
    return SceneSource(
        worlds, *payments, *types, opens, closes, after if after.any() else after[:0]
    )
