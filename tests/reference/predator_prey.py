"""The predator/prey rules again, in slow, plain Python. It shares no code with the kernels.

Only the random numbers are laid out alike: the same generators, drawn in the same order.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

STEPS = [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)]


class Belief(NamedTuple):
    cell: tuple
    seen_at: int
    strength: float


def split_mix(seed, number):
    word = (seed + number * 0x9E3779B97F4A7C15) % 2**64
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
    return ((word ^ word >> 31) >> 11) / 2**53


def resolve(cells, wanted):
    """Where everyone ends up, and who was held back. Both arguments are dicts by animal."""
    claims = Counter(wanted.values())
    trips = {(cells[a], wanted[a]) for a in cells}
    movers = {a for a in cells if wanted[a] != cells[a]}
    held = {a for a in movers if claims[wanted[a]] > 1 or (wanted[a], cells[a]) in trips}
    while True:
        kept = {cells[a] for a in held}
        followers = {a for a in movers - held if wanted[a] in kept}
        if not followers:
            return {a: cells[a] if a in held else wanted[a] for a in cells}, held
        held |= followers


class PredatorPrey:
    def __init__(self, config, seed):
        self.config, self.size = config, config.grid_size
        self.predators = range(config.n_predators)
        self.prey = range(config.n_predators, config.n_predators + config.n_prey)
        bits = np.random.SFC64()
        words = np.random.SeedSequence(seed).generate_state(4, np.uint64)
        bits.state = bits.state | {"state": {"state": words}}
        self.rng = np.random.Generator(bits)
        self.capabilities = config.capabilities or [[1] * 4] * config.n_predators

    def reset(self):
        self.cells = {}
        for animal in reversed(range(self.prey.stop)):
            margin = 1 if animal in self.prey else 0
            while animal not in self.cells:
                span = self.size - 2 * margin
                cell = tuple(margin + int(self.rng.random() * span) for _ in "xy")
                if cell not in self.cells.values():
                    self.cells[animal] = cell
        self.time = self.collisions = self.messages = 0
        self.headings, self.symbols = {}, {}
        self.beliefs = [{} for _ in self.predators]
        self.known_captures = [set() for _ in self.predators]
        self.heard = [set() for _ in self.predators]
        self.update_beliefs(captured=set())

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
        offsets = self.offsets(self.cells[a], self.cells[b])
        return max(map(abs, offsets)) <= self.config.perception_range

    def prey_move(self, prey):
        restless, pick = self.rng.random() < self.config.prey_move_probability, self.rng.random()
        if prey not in self.cells or not restless:
            return 0
        ends = {move: self.moved(self.cells[prey], move) for move in (1, 2, 3, 4)}
        moves = [
            move
            for move, cell in ends.items()
            if cell not in self.cells.values() and not {0, self.size - 1} & set(cell)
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
        reward = len(captors) - config.collision_penalty * len(held)
        if config.reward_mode == "local":
            reward = sum(predator in team for team in captors.values()) / 4
            reward -= config.collision_penalty * (predator in held)
        if config.reward_mode == "difference":
            _, held, captors = self.outcome(wanted, absent=predator)
            reward -= len(captors) - config.collision_penalty * len(held)
        before, after = (
            min(self.distance(where[predator], where[prey]) for prey in self.free_prey)
            for where in (self.cells, cells)
        )
        return reward + config.shaping_reward * (before - after)

    def step(self, actions):
        config = self.config
        if not self.running:
            return [0.0] * config.n_predators
        intentions = [next(iter(self.nearest(p, self.prey)), None) for p in self.predators]
        self.time += 1
        moves = {p: int(np.ravel(actions[p])[0]) for p in self.predators}
        self.symbols = {p: int(np.ravel(actions[p])[-1]) for p in self.predators}
        if np.any(config.skip_probability):
            for p, chance in enumerate(np.broadcast_to(config.skip_probability, len(moves))):
                moves[p] *= self.rng.random() >= chance
        moves |= {prey: self.prey_move(prey) for prey in self.prey}
        wanted = {animal: self.moved(cell, moves[animal]) for animal, cell in self.cells.items()}
        outcome = self.outcome(wanted)
        rewards = [self.reward(p, wanted, outcome) for p in self.predators]
        self.cells, held, captors = outcome
        self.collisions += len(held)
        self.broadcast()
        for p, intention in enumerate(intentions):
            if config.intention_filter and intention is not None:
                self.heard[p] = {o for o in self.heard[p] if intentions[o] == intention}
        self.update_beliefs(set(captors))
        for prey in captors:
            del self.cells[prey]
        return rewards

    def reception(self, sender, receiver):
        config = self.config
        d = math.hypot(*self.offsets(self.cells[sender], self.cells[receiver]))
        if not 0 < d <= config.comm_range:
            return 0
        return 1 if config.lossless else math.exp(-(d**2) / (2 * (config.comm_range / 2) ** 2))

    def broadcast(self):
        seed, n = int(self.rng.bit_generator.random_raw()), len(self.predators)
        chances = [[self.reception(s, r) for r in self.predators] for s in self.predators]
        self.heard = [set() for _ in self.predators]
        for origin in self.predators:
            reached, senders = {origin}, {origin}
            for _ in range(self.config.ttl):
                arrivals = [
                    receiver
                    for sender in senders
                    for receiver, chance in enumerate(chances[sender])
                    if chance and split_mix(seed, (origin * n + sender) * n + receiver) < chance
                ]
                self.messages += len(arrivals)
                senders = set(arrivals) - reached
                reached |= senders
            for receiver in reached - {origin}:
                self.heard[receiver].add(origin)

    def update_beliefs(self, captured):
        for animal, cell in self.cells.items():
            witnesses = {p for p in self.predators if self.senses(p, animal)}
            for p in self.predators:
                told_by = witnesses & self.heard[p]
                if p not in witnesses and not told_by:
                    continue
                strength = 1 if p in witnesses else 1 - 0.5 ** len(told_by)
                self.beliefs[p][animal] = Belief(cell, self.time, strength)
                if animal in captured:
                    del self.beliefs[p][animal]
                    self.known_captures[p].add(animal)

    def confidence(self, predator, animal):
        belief = self.beliefs[predator].get(animal)
        if belief is None:
            return 0
        age = self.time - belief.seen_at
        return belief.strength * max(1 - age / self.config.belief_lifetime, 0)

    def nearest(self, predator, animals):
        known = [a for a in animals if a != predator and self.confidence(predator, a) > 0]
        own, beliefs = self.cells[predator], self.beliefs[predator]
        return sorted(known, key=lambda animal: self.distance(own, beliefs[animal].cell))

    def observation(self, predator):
        config, own, beliefs = self.config, self.cells[predator], self.beliefs[predator]
        prey, mates = (
            (self.nearest(predator, animals) + [None] * count)[:count]
            for animals, count in (
                (self.prey, config.observed_prey or config.n_prey),
                (self.predators, config.observed_predators),
            )
        )
        binary, values = config.observation == "binary", []
        if binary:
            n_bits = math.ceil(math.log2(self.size**2 + 1))
            for animal in [*prey, predator, *mates]:
                x, y = (2**n_bits - 1, 0) if animal is None else beliefs[animal].cell
                values += map(int, reversed(f"{y * self.size + x:0{n_bits}b}"))
        else:
            values += [(at - self.size // 2) * 2 / self.size for at in own]
            values += [len(self.known_captures[predator]) / config.n_prey]
            for animal in prey + mates:
                cell = own if animal is None else beliefs[animal].cell
                values += [d * 2 / self.size for d in self.offsets(own, cell)]
                values += [self.confidence(predator, animal)]
        if config.capabilities:
            values += self.capabilities[predator]
        said = {origin: self.symbols[origin] for origin in self.heard[predator]}
        symbols = range(config.message_size)
        values += [list(said.values()).count(s) / max(len(said), 1) for s in symbols]
        values += [said.get(mate) == s for mate in mates for s in symbols]
        return np.ceil(values) if binary else np.array(values)
