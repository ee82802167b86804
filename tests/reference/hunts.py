"""The rules by which other hunts depart from the paper's, in slow, plain Python.

A difference reward is found by playing the step again, with the predator taken off the grid.
"""

from dataclasses import replace

import numpy as np

from tests.reference.predator_prey import STEPS, PredatorPrey, resolve
from tests.reference.roster import teams

CATCH = 5


class Hunt(PredatorPrey):
    wishes = None  # what a `prey_policy` gives for the coming step, by prey

    def reset(self):
        self.retired, self.fallen, self.joined_at, self.resting = set(), {}, {}, set()
        self.score = 0
        super().reset()

    def come_and_go(self):
        config = self.config
        if self.time == 0:
            self.roll = self.teams
            if config.turnover == "waves":
                least, greatest = config.team_range
                self.resting = set(self.predators[min(least + 1, greatest) :])
                calm = {"team_range": None, "join_probability": 0, "leave_probability": 0}
                calm = replace(config, turnover="independent", min_stay=0, **calm)
                self.roll = teams(calm, len(self.predators), self.world, [0] * 4)
        self.called = next(self.roll)
        self.take_places()

    def take_places(self):
        before = set(self.there)
        gone = self.retired if self.config.catchers_after == "leave" else set()
        self.teams = iter([self.called - self.resting - gone])
        super().come_and_go()
        self.joined_at |= dict.fromkeys(set(self.there) - before, self.time)

    @property
    def over(self):
        no_prey = not self.free_prey and not self.config.prey_respawn
        return no_prey or len(self.retired) == len(self.predators)

    @property
    def running(self):
        return not self.over and self.time < self.config.max_cycles

    @property
    def positions(self):
        return self.cells | (self.fallen if self.config.prey_respawn else {})

    @property
    def most(self):
        config = self.config
        if config.capture == "arrive":
            return config.n_predators
        n_packs = config.n_predators // config.catchers_needed
        if config.catchers_after == "hunt":
            return config.n_prey * (config.max_cycles if config.prey_respawn else 1)
        return n_packs if config.prey_respawn else min(n_packs, config.n_prey)

    def offsets(self, start, end):
        if self.config.walls:
            return [b - a for a, b in zip(start, end, strict=True)]
        return super().offsets(start, end)

    def moved(self, cell, move):
        if move == CATCH:
            return cell
        end = super().moved(cell, move)
        return end if self.distance(cell, end) == 1 else cell

    def index(self, count):
        return int(self.rng.random() * count)

    def shuffled(self, animals):
        order = list(animals)
        for place in reversed(range(1, len(order))):
            other = self.index(place + 1)
            order[place], order[other] = order[other], order[place]
        return order

    def empty_cell(self, margin, barred=None):
        span = range(margin, self.size - margin)
        cells = [(x, y) for x in span for y in span if (x, y) not in {barred, *self.cells.values()}]
        return cells[self.index(len(cells))]

    def prey_move(self, prey):
        heading = self.headings.get(prey, 0)
        move = super().prey_move(prey)
        if self.wishes is None or prey not in self.cells:
            return move
        move = self.wishes[prey - len(self.predators)]
        end = self.moved(self.cells[prey], move)
        blocked = self.config.moves == "sequential" and end in self.cells.values()
        if blocked or end == self.cells[prey] or not self.is_open_to_prey(end):
            move = 0
        self.headings[prey] = move or heading
        return move

    def after_moves(self, moves, order, absent):
        """The cells on which captures are judged, and the predators that were held back."""
        cells = {a: cell for a, cell in self.cells.items() if a != absent}
        wanted = {a: self.moved(cell, moves.get(a, 0)) for a, cell in cells.items()}
        if self.config.moves == "unhindered":
            return wanted, set()
        if self.config.moves != "sequential":
            cells, held = resolve(cells, wanted, swaps=self.config.moves == "swapping")
            return cells, held & set(self.predators)
        held = set()
        for predator in (p for p in order if p in cells and wanted[p] != cells[p]):
            if wanted[predator] in cells.values():
                held.add(predator)
            else:
                cells[predator] = wanted[predator]
        return cells, held

    def attempts(self, predator, prey, cells, moves):
        if self.config.capture == "arrive":
            return cells[predator] == cells[prey]
        if self.config.capture == "catch" and moves[predator] != CATCH:
            return False
        way = tuple(self.offsets(cells[prey], cells[predator]))
        return way in STEPS[1:] and self.capabilities[predator][STEPS.index(way) - 1] > 0

    def trial(self, moves, order, absent=None):
        """The cells, who was held back, each successful pack, and each predator's own reward."""
        config = self.config
        cells, held = self.after_moves(moves, order[: len(self.predators)], absent)
        hunting = {p for p in self.predators if p in cells} - self.retired
        own, packs = np.zeros(len(self.predators)), {}
        for prey in (a for a in order if a in self.free_prey):
            pack = [p for p in hunting if self.attempts(p, prey, cells, moves)]
            if not pack:
                continue
            if config.capture == "arrive":
                own[pack] += config.capture_reward
            elif len(pack) >= config.catchers_needed:
                own[pack] += config.capture_reward * len(pack) ** (config.pack_exponent - 1)
            else:
                own[pack] -= config.lone_penalty / len(pack)
                continue
            packs[prey] = pack
            if config.catchers_after != "hunt":
                hunting -= set(pack)
        own[list(hunting)] -= config.step_cost
        own[list(held)] -= config.collision_penalty
        own[list(set(self.symbols) - {absent})] -= config.message_cost
        return cells, held, packs, own

    def respawn(self):
        for prey, cell in sorted(self.fallen.items()):
            self.cells[prey] = self.empty_cell(0 if self.config.walls else 1, barred=cell)
            self.headings.pop(prey, None)
            for known in self.known_captures:
                known.discard(prey)
        for inbox, _ in self.in_flight.values():  # a capture is old news by the time it arrives
            for messages in inbox:
                for message in messages:
                    message.captured.clear()
        self.fallen = {}

    def play(self, moves):
        config, order = self.config, [*self.predators, *self.prey]
        if config.prey_respawn:
            self.respawn()
        moves = {p: 0 if p in self.retired else move for p, move in moves.items()}
        self.headings |= moves
        if config.moves == "sequential":
            order = self.shuffled(self.predators) + self.shuffled(self.prey)
        else:
            moves |= {prey: self.prey_move(prey) for prey in self.prey}
        cells, held, packs, own = self.trial(moves, order)
        without = [self.trial(moves, order, absent=p)[-1].sum() for p in self.predators]
        paid = {"system": own.sum() + 0 * own, "local": own, "difference": own.sum() - without}
        for mode, values in paid.items():
            self.objectives[mode] += values
        self.collisions += len(held)

        start, free = self.cells, self.free_prey
        captured = {} if config.capture == "arrive" else packs
        self.score += len(captured) if captured else sum(map(len, packs.values()))
        self.cells = dict(cells)
        for prey in order[len(self.predators) :] if config.moves == "sequential" else ():
            if prey in captured:
                for animal in [prey, *packs[prey] * (config.catchers_after == "leave")]:
                    del self.cells[animal]
            move = self.prey_move(prey)
            if prey in self.cells:
                self.cells[prey] = self.moved(self.cells[prey], move)
        self.cells = cells | self.cells
        self.fallen |= {prey: cells[prey] for prey in captured}

        rewards = paid[config.reward_mode].copy()
        for p in set(self.there) - self.retired:
            before, after = (
                min(self.distance(where[p], where[prey]) for prey in free)
                for where in (start, self.cells)
            )
            rewards[p] += config.shaping_reward * (before - after)
        if config.catchers_after != "hunt":
            self.retired = self.retired.union(*packs.values())
        if config.turnover == "waves":
            self.make_waves()
        self.take_places()
        return list(rewards), captured

    def wave(self, candidates, room):
        for _ in range(min(2 if self.rng.random() < 0.3 else 1, room, len(candidates))):
            place = self.index(len(candidates))
            yield candidates[place]
            candidates[place] = candidates[-1]
            candidates.pop()

    def make_waves(self):
        config, n = self.config, len(self.predators)
        least, greatest = config.team_range
        leaving = self.rng.random() < config.leave_probability
        joining = self.rng.random() < config.join_probability
        if leaving:
            stays = {p: self.time - self.joined_at.get(p, 0) for p in self.there}
            may = [p for p in self.there if p and stays[p] > config.min_stay]
            self.resting |= set(self.wave(may, n - len(self.resting) - least))
        if joining:
            may = sorted(self.resting - set(self.there))
            for p in self.wave(may, greatest - n + len(self.resting)):
                self.resting.remove(p)
                self.parked[p] = self.empty_cell(0)

    def mask(self, predator):
        n_actions = 6 if self.config.capture == "catch" else 5
        if predator not in self.cells or predator in self.retired:
            return [True] + [False] * (n_actions - 1)
        own = self.cells[predator]
        moves = [self.moved(own, move) != own for move in (1, 2, 3, 4)]
        catch = any(self.distance(own, self.cells[prey]) == 1 for prey in self.free_prey)
        return [True, *moves, catch][:n_actions]

    def view(self, predator):
        config, own = self.config, self.cells[predator]
        if config.observation == "whole":
            values = self.scaled(own)
            for a in (*self.predators, *self.prey):
                heading = STEPS[self.headings.get(a, 0) % CATCH]
                values += [1, *self.scaled(self.cells[a]), *heading] if a in self.cells else [0] * 5
            return values
        if "cells" not in config.observation:
            return []
        reach = min(config.perception_range, self.size - 1 if config.walls else self.size // 2)
        span = range(-reach, reach + 1)
        ways = {a: self.offsets(own, cell) for a, cell in self.cells.items()}
        return [
            sum(ways.get(animal) == [dx, dy] for animal in kind)
            for kind in (self.predators, self.prey)
            for dy in span
            for dx in span
        ]
