"""What a rover hears of the others, in slow and plain Python, with no loss."""

import math


def sent(settings, action):
    """The signal in an action; all zeros before the first."""
    if action is None:
        return [0.0] * settings.signal_size
    if settings.actions == "discrete":
        return [float(action[1] == symbol) for symbol in range(settings.signal_size)]
    return [max(-1.0, min(1.0, number)) for number in action[2:]]


def hear(settings, rovers, me):
    """`rovers` are (position, heading, active, latest action). Gives each part by sector."""
    (x, y), own_heading, listening, _ = rovers[me]
    forward = own_heading if settings.frame == "own" else 0
    sectors = [[] for _ in range(settings.n_sectors)]
    for other, ((there_x, there_y), heading, active, action) in enumerate(rovers):
        distance = math.hypot(there_x - x, there_y - y)
        in_range = settings.comm_range is None or distance < settings.comm_range
        if other != me and active and listening and in_range:
            turns = (math.atan2(there_y - y, there_x - x) - forward) / math.tau if distance else 0
            place = turns * len(sectors) + (0.5 if settings.sectors == "centred" else 0)
            announced = [math.cos(heading - forward), math.sin(heading - forward)]
            message = announced * settings.announce_headings
            message += sent(settings, action) if settings.signal_size else []
            sectors[math.floor(place) % len(sectors)].append(message)
    n_parts = 2 * settings.announce_headings + settings.signal_size
    return [
        sum(message[part] for message in heard) / max(len(heard), 1)
        for part in range(n_parts)
        for heard in sectors
    ]
