"""What joins a batch's arrays to its kernels. It holds addresses, so a copy makes its own."""

import numpy as np

from rover_envs.core.packed import pack
from rover_envs.core.threads import shares_of
from rover_envs.rovers import global_state, layouts
from rover_envs.rovers.actions import Decoder
from rover_envs.rovers.kernels import Arrays, Stages
from rover_envs.rovers.motion import walls_of
from rover_envs.rovers.scene import SceneSource
from rover_envs.rovers.scoring.available import Available
from rover_envs.rovers.scoring.payment import Payment
from rover_envs.rovers.scoring.state import new_params
from rover_envs.rovers.tables import Tables


class Link:
    def __init__(
        self,
        tables: Tables,
        arrays: Arrays,
        payment: Payment,
        agents: tuple[str, ...],
        action_shape: tuple[int, ...],
        n_threads: int,
    ) -> None:
        config = tables.config
        params = new_params(tables, tables.rover_types, payment.copies)
        shares = shares_of(len(arrays.busy), n_threads)
        self.stages = [Stages(share, arrays, tables, params, payment) for share in shares]
        self.may_undo = payment.edit is not None or config.dynamics is not None
        self.is_all_compiled = not (self.may_undo or payment.is_own or config.record_trajectories)
        self.decoder = Decoder(config, agents, action_shape, arrays.commands, n_threads)
        self.walls = walls_of(tables)
        rovers = arrays.worlds.rovers.shape[1:]
        pois = arrays.worlds.pois.shape[1:]
        self.movable_shapes = (*rovers, 2), (*pois, 2), pois, (*rovers, 2), rovers  # see `dynamics`
        self.layouts = pack(layouts.new_random_layouts(tables, arrays.worlds, arrays.lasting_pois))
        self.available = Available(tables)
        self.worlds = pack(arrays.worlds)
        self.totals = pack(arrays.ledger.totals)
        self.scene_source = pack(_scene_source(tables, arrays))
        self.state_scales = pack(global_state.state_scales(tables))


def _scene_source(tables: Tables, arrays: Arrays) -> SceneSource:
    types = tables.rover_types, tables.poi_types
    opens, closes = tables.per_poi("open_steps").T.astype(np.int32, order="C")
    after = (tables.prerequisites @ 2 ** np.arange(len(tables.pois)))[tables.poi_types]
    payments = arrays.ledger.totals.poi_paid, arrays.ledger.totals.poi_observed
    return SceneSource(
        arrays.worlds, *payments, *types, opens, closes, after if after.any() else after[:0]
    )
