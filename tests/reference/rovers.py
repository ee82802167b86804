"""The rover rules again, in slow and plain Python. It shares no code with the package.

`settings` is anything with the env's settings as attributes. A path is a list with one position per
step, the start left out, and None once the rover has failed.
"""

import math


def for_poi(setting, poi):
    return setting[poi] if isinstance(setting, tuple) else setting


def sq_distance(a, b):
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2


def move(settings, position, heading, action):
    """The new position and heading."""
    forward, left = (max(-1.0, min(1.0, each)) * settings.max_speed for each in action)
    if forward == left == 0:
        return position, heading
    heading = (heading if settings.frame == "own" else 0) + math.atan2(left, forward)
    length = math.hypot(forward, left)
    target = position[0] + length * math.cos(heading), position[1] + length * math.sin(heading)
    return [max(0.0, min(settings.world_size, each)) for each in target], heading


def sense(settings, position, heading, things):
    """One reading per sector, of things given as (position, value)."""
    readings = [0.0] * settings.n_sectors
    width = 2 * math.pi / settings.n_sectors
    for place, value in things:
        squared = sq_distance(place, position)
        if settings.sensor_range is not None and squared >= settings.sensor_range**2:
            continue
        bearing = math.atan2(place[1] - position[1], place[0] - position[0])
        bearing = bearing - (heading if settings.frame == "own" else 0) if squared else 0
        sector = round(bearing / width)
        weight = (
            1 - abs(bearing - sector * width) / (width / 2) if settings.angular_weighting else 1
        )
        readings[sector % len(readings)] += weight * value / max(squared, settings.min_sq_distance)
    return readings


def observe(settings, rovers, pois, me):
    """`rovers` are (position, heading, type, active); `pois` are (position, value)."""
    position, heading, _, active = rovers[me]
    readings = sense(settings, position, heading, pois)
    for kind in sorted({rover[2] for rover in rovers}):
        others = [r for i, r in enumerate(rovers) if i != me and r[2] == kind and r[3]]
        readings += sense(settings, position, heading, [(other[0], 1) for other in others])
    return readings if active else [0.0] * len(readings)


def delta(settings, squared):
    floored = max(squared, settings.min_sq_distance)
    return math.sqrt(floored) if settings.objective_distance == "plain" else floored


def attendance(settings, paths, poi, place, steps):
    """Each rover that visited during `steps`, with its smallest δ."""
    present = {}
    for rover, path in enumerate(paths):
        for step in steps:
            if path[step] is not None:
                squared = sq_distance(path[step], place)
                if squared < for_poi(settings.observation_radius, poi) ** 2:
                    present[rover] = min(present.get(rover, math.inf), delta(settings, squared))
    return present


def required(settings, poi, value, distances, types):
    """Like each rule here: (quality, worth, fully observed)."""
    size = for_poi(settings.team_size, poi)
    if len(distances) < size:
        return 0, 0, False
    mean = sum(sorted(distances)[:size]) / size
    return 1 / mean, value / mean, True


def crowding(settings, value, crowd, beta):
    alpha = math.e / beta if settings.alpha is None else settings.alpha
    return alpha * value * crowd * math.exp(-crowd / beta)


def encouraged(settings, poi, value, distances, types):
    size = for_poi(settings.team_size, poi)
    return len(types), crowding(settings, value, len(types), size), len(types) >= size


def heterogeneous(settings, poi, value, distances, types):
    pairs = types.count(0) * types.count(1)
    return (
        pairs,
        crowding(settings, value, pairs, settings.beta_blue * settings.beta_green),
        pairs > 0,
    )


def closest_pass_only(path, place):
    """The path with all but its closest step blanked, the earliest among equals."""
    steps = [step for step, point in enumerate(path) if point is not None]
    closest = min(steps, key=lambda step: sq_distance(path[step], place), default=None)
    return [point if step == closest else None for step, point in enumerate(path)]


def by_section_3(settings, paths, poi, place, value):
    """The closest rover, then partners outward; failing that, the next closest."""
    passes = sorted(
        (sq_distance(point, place), rover, step)
        for rover, path in enumerate(paths)
        for step, point in enumerate(path)
        if point and sq_distance(point, place) < for_poi(settings.observation_radius, poi) ** 2
    )
    while passes:
        team = []
        for candidate in passes:
            steps = [step for _, _, step in [*team, candidate]]
            if max(steps) - min(steps) <= settings.time_window:
                team.append(candidate)
        distances = [delta(settings, squared) for squared, _, _ in team]
        _, worth, full = required(settings, poi, value, distances, None)
        if full:
            return worth, [], True
        passes = passes[1:]
    return 0, [], False


def best_windows(rule, settings, paths, types, pois):
    """For each POI: (worth, who attended its best window, whether it was ever fully observed)."""
    results, whole_paths = [], paths
    for poi, (place, value) in enumerate(pois):
        if settings.visits == "closest":
            paths = [closest_pass_only(path, place) for path in whole_paths]
            if rule is required:
                results.append(by_section_3(settings, paths, poi, place, value))
                continue
        best_quality, best_worth, best_team, observed = 0, 0, [], False
        for end in range(len(paths[0]) if paths else 0):
            steps = range(max(0, end - settings.time_window), end + 1)
            if present := attendance(settings, paths, poi, place, steps):
                kinds = [types[rover] for rover in present]
                quality, worth, full = rule(settings, poi, value, list(present.values()), kinds)
                observed = observed or (full and quality > 0)
                if quality > best_quality:
                    best_quality, best_worth, best_team = quality, worth, list(present)
        results.append((best_worth, best_team, observed))
    return results


def system(rule, settings, paths, types, pois):
    return sum(worth for worth, _, _ in best_windows(rule, settings, paths, types, pois))


def local(rule, settings, paths, types, pois):
    totals = [0.0] * len(paths)
    if rule is required:
        for poi, (place, value) in enumerate(pois):
            visits = attendance(settings, paths, poi, place, range(len(paths[0])))
            for rover, distance in visits.items():
                totals[rover] += value / distance
    else:
        for worth, team, _ in best_windows(rule, settings, paths, types, pois):
            for rover in team:
                totals[rover] += worth
    return totals


def difference(rule, settings, paths, types, pois):
    whole = system(rule, settings, paths, types, pois)
    return [
        whole - system(rule, settings, paths[:j] + paths[j + 1 :], types[:j] + types[j + 1 :], pois)
        for j in range(len(paths))
    ]


def dpp(rule, settings, paths, types, pois):
    whole = system(rule, settings, paths, types, pois)
    rewards = difference(rule, settings, paths, types, pois)
    two_types = len(set(types)) == 2
    largest = 2 if two_types else max(for_poi(settings.team_size, i) for i in range(len(pois)))
    for j, path in enumerate(paths):
        partner = 1 - types[j] if two_types else 0
        for n in range(1, largest):
            helped = system(rule, settings, paths + [path] * n, types + [partner] * n, pois)
            rewards[j] = max(rewards[j], (helped - whole) / n)
    return rewards


def available(rule, settings, pois):
    return sum(value for _, value in pois) / (delta(settings, 0) if rule is required else 1)
