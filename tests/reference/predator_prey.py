"""The predator/prey rules again, in slow, plain Python. It shares no code with the kernels.

Only the random numbers are laid out alike: the same generators, drawn in the same order.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from tests.reference.roster import split_mix, teams

STEPS = [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)]
MODES = ("system", "local", "difference")


class Belief(NamedTuple):
    cell: tuple
    seen_at: int
    strength: float


class Message(NamedTuple):
    origin: int
    sent_at: int
    symbol: int
    intention: int | None
    sightings: dict
    captured: set


def resolve(cells, wanted, swaps=False):
    """Where everyone ends up, and who was held back. Both arguments are dicts by animal."""
    claims = Counter(wanted.values())
    trips = {(cells[a], wanted[a]) for a in cells if not swaps}
    movers = {a for a in cells if wanted[a] != cells[a]}
    held = {a for a in movers if claims[wanted[a]] > 1 or (wanted[a], cells[a]) in trips}
    while True:
        kept = {cells[a] for a in held}
        followers = {a for a in movers - held if wanted[a] in kept}
        if not followers:
            return {a: cells[a] if a in held else wanted[a] for a in cells}, held
        held |= followers


class PredatorPrey:
    def __init__(self, config, seed, world=0):
        self.world = world
        self.config, self.size = config, config.grid_size
        self.predators = range(config.n_predators)
        self.prey = range(config.n_predators, config.n_predators + config.n_prey)
        bits = np.random.SFC64()
        words = np.random.SeedSequence(seed).generate_state(4, np.uint64)
        bits.state = bits.state | {"state": {"state": words}}
        self.rng = np.random.Generator(bits)
        self.capabilities = config.capabilities or [[1] * 4] * config.n_predators

    def reset(self):
        stream = self.rng.bit_generator.state["state"]["state"]
        self.teams = teams(self.config, len(self.predators), self.world, stream)
        self.cells = {}
        for animal in reversed(range(self.prey.stop)):
            margin = 1 if animal in self.prey and not self.config.walls else 0
            while animal not in self.cells:
                span = self.size - 2 * margin
                cell = tuple(margin + int(self.rng.random() * span) for _ in "xy")
                if cell not in self.cells.values():
                    self.cells[animal] = cell
        self.time = self.collisions = self.messages = self.n_sent = 0
        self.n_lost = self.n_bits = 0
        self.isolations = []  # for each step of each predator that was there
        self.headings, self.in_flight, self.inbox = {}, {}, [[] for _ in self.predators]
        self.objectives = {mode: np.zeros(len(self.predators)) for mode in MODES}
        self.beliefs = [{} for _ in self.predators]
        self.known_captures = [set() for _ in self.predators]
        self.parked, self.ever_there = {}, set()
        self.come_and_go()
        self.update_beliefs(captured=set())

    def come_and_go(self):
        """Those who are away have no cell. They keep, in `parked`, the one that they last had."""
        team = next(self.teams)
        self.ever_there |= team
        for p in set(self.there) - team:
            self.parked[p] = self.cells.pop(p)
        for p in sorted(team - set(self.there)):
            x, y = self.parked.pop(p)
            span = range(-self.size, self.size + 1)
            ways = sorted((abs(dx) + abs(dy), dx, dy) for dx in span for dy in span)
            cells = [((x + dx) % self.size, (y + dy) % self.size) for _, dx, dy in ways]
            if self.config.walls:
                inside = range(self.size)
                cells = [
                    (x + dx, y + dy) for _, dx, dy in ways if x + dx in inside and y + dy in inside
                ]
            self.cells[p] = next(cell for cell in cells if cell not in self.cells.values())

    @property
    def there(self):
        return [p for p in self.predators if p in self.cells]

    @property
    def positions(self):
        return self.cells

    @property
    def heard(self):
        return [{message.origin for message in inbox} for inbox in self.inbox]

    @property
    def free_prey(self):
        return [prey for prey in self.prey if prey in self.cells]

    @property
    def running(self):
        return bool(self.free_prey) and self.time < self.config.max_cycles

    def offsets(self, start, end):
        half = self.size // 2
        return [(b - a + half) % self.size - half for a, b in zip(start, end, strict=True)]

    def distance(self, start, end):
        return sum(map(abs, self.offsets(start, end)))

    def moved(self, cell, move):
        return tuple((at + by) % self.size for at, by in zip(cell, STEPS[move], strict=True))

    def senses(self, a, b):
        if a not in self.cells or b not in self.cells:
            return False
        offsets = self.offsets(self.cells[a], self.cells[b])
        return max(map(abs, offsets)) <= self.config.perception_range

    def is_open_to_prey(self, cell):
        return self.config.walls or not {0, self.size - 1} & set(cell)

    def prey_move(self, prey):
        restless, pick = self.rng.random() < self.config.prey_move_probability, self.rng.random()
        if prey not in self.cells or not restless:
            return 0
        ends = {move: self.moved(self.cells[prey], move) for move in (1, 2, 3, 4)}
        moves = [
            move
            for move, cell in ends.items()
            if cell not in self.cells.values() and self.is_open_to_prey(cell)
        ]
        threats = [self.cells[p] for p in self.predators if self.senses(prey, p)]
        if self.config.prey_strategy == "greedy" and threats:
            room = {m: min(self.distance(ends[m], threat) for threat in threats) for m in moves}
            moves = [move for move in moves if room[move] == max(room.values())]
        if self.config.prey_strategy == "linear" and self.headings.get(prey) in moves:
            return self.headings[prey]
        if not moves:
            return 0
        self.headings[prey] = moves[int(pick * len(moves))]
        return self.headings[prey]

    def outcome(self, wanted, absent=None):
        """The cells after the moves, the predators held back, and each captured prey's captors."""
        present = [animal for animal in self.cells if animal != absent]
        cells, held = resolve({a: self.cells[a] for a in present}, {a: wanted[a] for a in present})
        predator_at = {cells[a]: a for a in present if a in self.predators}
        captors = {}
        for prey in self.free_prey:
            sides = [predator_at.get(self.moved(cells[prey], move)) for move in (1, 2, 3, 4)]
            if all(p is not None and self.capabilities[p][r] > 0 for r, p in enumerate(sides)):
                captors[prey] = sides
        return cells, held & set(self.predators), captors

    def reward(self, predator, wanted, outcome):
        config, (cells, held, captors) = self.config, outcome

        def worth(captures, held, senders):
            return (
                captures - config.collision_penalty * len(held) - config.message_cost * len(senders)
            )

        senders, system = set(self.symbols), worth(len(captors), held, self.symbols)
        own_captures = sum(predator in team for team in captors.values())
        _, held_without, captors_without = self.outcome(wanted, absent=predator)
        rewards = {
            "system": system,
            "local": worth(own_captures / 4, held & {predator}, senders & {predator}),
            "difference": system - worth(len(captors_without), held_without, senders - {predator}),
        }
        for mode, value in rewards.items():
            self.objectives[mode][predator] += value
        reward = rewards[config.reward_mode]
        if predator not in cells:
            return reward
        before, after = (
            min(self.distance(where[predator], where[prey]) for prey in self.free_prey)
            for where in (self.cells, cells)
        )
        return reward + config.shaping_reward * (before - after)

    def play(self, moves):
        moves |= {prey: self.prey_move(prey) for prey in self.prey}
        wanted = {animal: self.moved(cell, moves[animal]) for animal, cell in self.cells.items()}
        outcome = self.outcome(wanted)
        rewards = [self.reward(p, wanted, outcome) for p in self.predators]
        self.cells, held, captors = outcome
        self.collisions += len(held)
        return rewards, captors

    def step(self, actions):
        config = self.config
        if not self.running:
            return [0.0] * config.n_predators
        intentions = [next(iter(self.nearest(p, self.prey)), None) for p in self.predators]
        self.time += 1
        acting = set(self.there)
        self.come_and_go()
        acting &= set(self.there)
        moves = {p: int(np.ravel(actions[p])[0]) * (p in acting) for p in self.predators}
        said = {p: int(actions[p][1]) if np.ndim(actions[p]) else 0 for p in acting}
        self.symbols = {
            p: symbol for p, symbol in said.items() if symbol < (config.message_size or 1)
        }
        self.n_sent += len(self.symbols)
        if np.any(config.skip_probability):
            for p, chance in enumerate(np.broadcast_to(config.skip_probability, len(moves))):
                moves[p] *= self.rng.random() >= chance
        rewards, captors = self.play(moves)
        self.in_flight[self.time + config.message_delay] = self.broadcast(intentions, set(captors))
        self.inbox, attempts = self.in_flight.pop(self.time, (self.inbox, []))
        outcomes = [arrived for receiver, arrived in attempts if receiver in self.cells]
        self.messages += outcomes.count(True)
        self.n_lost += outcomes.count(False)
        self.isolations += [not self.inbox[p] for p in self.there]
        for p, intention in enumerate(intentions):
            if p not in self.cells:
                self.inbox[p] = []
            if config.intention_filter and intention is not None:
                self.inbox[p] = [each for each in self.inbox[p] if each.intention == intention]
        self.update_beliefs(set(captors))
        for prey in captors:
            del self.cells[prey]
        return rewards

    def audience(self, sender):
        """The chance of reception of each predator in the sender's range."""
        config, chances = self.config, {}
        reach = np.broadcast_to(config.comm_range, len(self.predators))[sender]
        for receiver in self.there:
            d = math.hypot(*self.offsets(self.cells[sender], self.cells[receiver]))
            if receiver != sender and reach > 0 and d <= reach:
                fading = 1 if config.lossless else math.exp(-(d**2) / (2 * (reach / 2) ** 2))
                chances[receiver] = fading * (1 - config.loss_probability)
        return chances

    def size_of(self, message):
        """In bits. Each field is listed by the number of values that it can take."""
        fields = [self.config.message_size or 1]
        if self.config.intention_filter:
            fields.append(len(self.prey) + 1)
        for animal in message.sightings:
            fields += [self.size**2, 2] if animal in self.prey else [self.size**2]
        return sum(math.ceil(math.log2(n_values)) for n_values in fields)

    @property
    def fragments(self):
        groups = []
        for sender in self.there:
            linked = {sender, *self.audience(sender)}
            joined = linked.union(*(group for group in groups if group & linked))
            groups = [group for group in groups if not group & linked] + [joined]
        return groups

    def sightings(self, predator):
        return {a: cell for a, cell in self.cells.items() if self.senses(predator, a)}

    def broadcast(self, intentions, captured):
        """What each predator is going to get, and each transmission's receiver and fate."""
        seed, n = int(self.rng.bit_generator.random_raw()), len(self.predators)
        chances = {sender: self.audience(sender) for sender in self.there}
        inbox, attempts = [[] for _ in self.predators], []
        for origin, symbol in self.symbols.items():
            told = self.sightings(origin) if self.config.share_sightings else {}
            message = Message(
                origin, self.time, symbol, intentions[origin], told, captured & set(told)
            )
            self.n_bits += self.size_of(message)
            reached, senders = {origin}, {origin}
            for _ in range(self.config.ttl):
                tried = [
                    (receiver, split_mix(seed, (origin * n + sender) * n + receiver) < chance)
                    for sender in senders
                    for receiver, chance in chances.get(sender, {}).items()
                ]
                attempts += tried
                arrivals = [receiver for receiver, arrived in tried if arrived]
                senders = (set(arrivals) - reached) & set(self.symbols)
                reached |= set(arrivals)
            for receiver in reached - {origin}:
                inbox[receiver].append(message)
        return inbox, attempts

    def update_beliefs(self, captured):
        for p, beliefs in enumerate(self.beliefs):
            for animal, cell in self.sightings(p).items():
                beliefs[animal] = Belief(cell, self.time, 1)
                self.known_captures[p] |= captured & {animal}
            witnesses = Counter(animal for message in self.inbox[p] for animal in message.sightings)
            for message in self.inbox[p]:
                self.known_captures[p] |= message.captured
                for animal, cell in message.sightings.items():
                    if animal not in beliefs or beliefs[animal].seen_at < message.sent_at:
                        beliefs[animal] = Belief(
                            cell, message.sent_at, 1 - 0.5 ** witnesses[animal]
                        )
            for prey in self.known_captures[p]:
                beliefs.pop(prey, None)

    def confidence(self, predator, animal):
        belief = self.beliefs[predator].get(animal)
        if belief is None or predator not in self.cells:
            return 0
        age = self.time - belief.seen_at
        return belief.strength * max(1 - age / self.config.belief_lifetime, 0)

    def nearest(self, predator, animals):
        known = [a for a in animals if a != predator and self.confidence(predator, a) > 0]
        own, beliefs = self.cells.get(predator), self.beliefs[predator]
        return sorted(known, key=lambda animal: self.distance(own, beliefs[animal].cell))

    def scaled(self, cell):
        return [(at - self.size // 2) * 2 / self.size for at in cell]

    def view(self, predator):
        """What an observation shows of the grid itself."""
        return []

    def observation(self, predator):
        """A single 0 stands for all the zeros of one that is away."""
        if predator not in self.cells:
            return 0
        config, own, beliefs = self.config, self.cells[predator], self.beliefs[predator]
        prey, mates = (
            (self.nearest(predator, animals) + [None] * count)[:count]
            for animals, count in (
                (self.prey, config.observed_prey or config.n_prey),
                (self.predators, config.observed_predators),
            )
        )
        binary, values = config.observation == "binary", []
        if config.observation in ("cells", "whole"):
            mates = []
        elif binary:
            n_bits = math.ceil(math.log2(self.size**2 + 1))
            for animal in [*prey, predator, *mates]:
                x, y = (2**n_bits - 1, 0) if animal is None else beliefs[animal].cell
                values += map(int, reversed(f"{y * self.size + x:0{n_bits}b}"))
        else:
            values += self.scaled(own)
            values += [len(self.known_captures[predator]) / config.n_prey]
            for animal in prey + mates:
                cell = own if animal is None else beliefs[animal].cell
                values += [
                    d * (1 if config.walls else 2) / self.size for d in self.offsets(own, cell)
                ]
                values += [self.confidence(predator, animal)]
        values += self.view(predator)
        if config.capabilities:
            values += self.capabilities[predator]
        said = {message.origin: message.symbol for message in self.inbox[predator]}
        symbols = range(config.message_size)
        values += [list(said.values()).count(s) / max(len(said), 1) for s in symbols]
        values += [said.get(mate) == s for mate in mates for s in symbols]
        return np.ceil(values) if binary else np.array(values)
