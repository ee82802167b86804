"""The rover rules again, in slow and plain Python. It shares no code with the package.

This file has the types, motion, sensors and state. `rovers_scoring` has the objectives, and
`rovers_credit` the counterfactual rewards.
"""

import math
from types import SimpleNamespace


class Scenario(SimpleNamespace):
    """The env's settings as attributes, with `rovers` and `pois` as lists.

    Each rover and POI is all the settings again, as its type overrides them, and `type`, a name.
    """

    def __init__(self, settings):
        super().__init__(**settings, settings=settings)
        rovers = settings["rovers"] or default_rovers(settings["n_rovers"], self.blue_fraction)
        pois = settings["pois"] or {"poi": {"count": settings["n_pois"]}}
        self.rover_types, self.poi_types = list(rovers), list(pois)
        self.rovers, self.pois = members(settings, rovers), members(settings, pois)
        size = settings["world_size"]
        self.sides = size if isinstance(size, tuple | list) else (size, size)
        self.first_step = 0 if self.score_start else 1
        for number, poi in enumerate(self.pois):
            poi.team_rule = poi.team_rule or self.task
            for name in ("team_size", "observation_radius"):
                if isinstance(getattr(poi, name), tuple | list):
                    setattr(poi, name, getattr(poi, name)[number])
            if poi.team_size is None or poi.team_rule == "heterogeneous":
                poi.team_size = dict.fromkeys(poi.observed_by or rovers, 1)
            if isinstance(poi.team_size, dict) and len(rovers) == 1:
                [poi.team_size] = poi.team_size.values()


def default_rovers(count, blue_fraction):
    if blue_fraction is None:
        return {"rover": {"count": count}}
    blue = min(max(math.floor(blue_fraction * count + 0.5), 1), count - 1)
    return {"blue": {"count": blue}, "green": {"count": count - blue}}


def members(settings, types):
    return [
        SimpleNamespace(**settings | overrides, type=name)
        for name, overrides in types.items()
        for _ in range(overrides["count"])
    ]


def sq_distance(a, b):
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2


def is_open(poi, step):
    return poi.open_steps is None or poi.open_steps[0] <= step <= poi.open_steps[1]


def clip_to_walls(scenario, point):
    if not scenario.walls:
        return list(point)
    return [max(0.0, min(side, each)) for each, side in zip(point, scenario.sides, strict=True)]


def move(scenario, rover, position, heading, action):
    """A rover's new position and heading."""
    if scenario.actions == "discrete":
        angle = (action - 1) * math.pi / 4
        action = (math.cos(angle), math.sin(angle)) if action else (0, 0)
    forward, left = (max(-1.0, min(1.0, each)) * rover.max_speed for each in action)
    if forward == left == 0:
        return position, heading
    heading = (heading if scenario.frame == "own" else 0) + math.atan2(left, forward)
    length = math.hypot(forward, left)
    target = position[0] + length * math.cos(heading), position[1] + length * math.sin(heading)
    return clip_to_walls(scenario, target), heading


def drift(scenario, position, velocity):
    """A POI's new position and velocity."""
    axes = []
    for place, speed, side in zip(position, velocity, scenario.sides, strict=True):
        place += speed
        while scenario.walls and not 0 <= place <= side:
            place, speed = (-place if place < 0 else 2 * side - place), -speed
        axes.append((place, speed))
    return tuple(zip(*axes, strict=True))


def falloff(scenario, squared):
    floored = max(squared, scenario.sensor_floor or scenario.min_sq_distance)
    scale = scenario.sensor_scale or max(scenario.sides) / 10
    return {
        "inverse_square": 1 / floored,
        "inverse": 1 / math.sqrt(floored),
        "exponential": math.exp(-math.sqrt(squared) / scale),
        "none": 1,
    }[scenario.sensor_falloff]


def terms_by_sector(scenario, rover, position, heading, things):
    """For each sector, what each thing in it adds. Things are (position, value)."""
    sectors = [[] for _ in range(scenario.n_sectors)]
    for place, value in things:
        squared = sq_distance(place, position)
        if rover.sensor_range is not None and squared >= rover.sensor_range**2:
            continue
        bearing = math.atan2(place[1] - position[1], place[0] - position[0])
        bearing = bearing - (heading if scenario.frame == "own" else 0) if squared else 0
        # In sectors from where the first begins. Rounding must not put an edge before itself.
        turned = bearing / math.tau * len(sectors) + (0.5 if scenario.sectors == "centred" else 0)
        sector = math.floor(turned + 1e-12)
        weight = 1 - 2 * abs(turned - sector - 0.5) if scenario.angular_weighting else 1
        sectors[sector % len(sectors)].append(weight * value * falloff(scenario, squared))
    return sectors


def reading(scenario, terms, top_value):
    if not terms:
        return scenario.empty_reading
    reduced = {"sum": sum(terms), "mean": sum(terms) / len(terms), "max": max(terms)}
    plain = reduced[scenario.sensor_reduce]
    if scenario.log_readings:
        return math.log10(1 + plain / (top_value * falloff(scenario, max(scenario.sides) ** 2)))
    return plain


def channels(scenario, rovers, pois, step, me):
    """Each channel's type, the top value of its kind, and the things that it holds."""
    top_value = max(poi.poi_value_range[1] for poi in scenario.pois)
    for name in scenario.poi_types:
        fresh, spent = [], []
        for poi, (place, value, observed) in zip(scenario.pois, pois, strict=True):
            if poi.type == name:
                fate = poi.when_observed
                if is_open(poi, step):
                    (spent if observed and fate != "stay" else fresh).append((place, value))
        yield name, top_value, fresh
        if fate == "flag":
            yield name, top_value, spent
    for name in scenario.rover_types:
        others = [i for i, rover in enumerate(scenario.rovers) if rover.type == name and i != me]
        yield name, 1, [(rovers[i][0], 1) for i in others if rovers[i][2]]


def observe(scenario, rovers, pois, step, me, away=False):
    """`rovers` are (position, heading, active); `pois` are (position, value, fully observed)."""
    rover, (position, heading, active) = scenario.rovers[me], rovers[me]
    features = []
    for name, top_value, things in channels(scenario, rovers, pois, step, me):
        sensed = things if rover.senses is None or name in rover.senses else []
        for terms in terms_by_sector(scenario, rover, position, heading, sensed):
            features.append(reading(scenario, terms, top_value) if active else 0)
    if scenario.observe_time:
        features.append(1 - step / scenario.max_cycles)
    if scenario.observe_type:
        features += [float(rover.type == name) for name in scenario.rover_types[1:]]
    return [0] * len(features) if away else features


def state(scenario, scene):
    """What a centralised critic sees of a scene."""
    top_value = max(poi.poi_value_range[1] for poi in scenario.pois)
    top_speed = max(rover.max_speed for rover in scenario.rovers)
    numbers = []
    for i, rover in enumerate(scenario.rovers):
        kind = scenario.rover_types.index(rover.type) / max(len(scenario.rover_types) - 1, 1)
        place, heading = scene.rover_positions[i] / scenario.sides, scene.rover_directions[i]
        numbers += [*place, *heading, kind, scene.rover_active[i]]
    for i, available in enumerate(scene.poi_available):
        place, value = scene.poi_positions[i] / scenario.sides, scene.poi_values[i] / top_value
        numbers += [*place, value, scene.poi_paid[i] / available if available else 0]
    if scenario.end_when_done or any(
        poi.poi_speed or poi.after or poi.when_observed != "stay" or poi.scoring == "first"
        for poi in scenario.pois
    ):
        for observed, velocity in zip(scene.poi_observed, scene.poi_velocities, strict=True):
            numbers += [observed, *velocity / top_speed]
    return [*numbers, scene.step / scenario.max_cycles]
