"""A field that has been calm since the session began, and then varies a thousand times more."""

import numpy as np
import pytest

from support.session import T0, Session, scatter

STEP, TARGET = 600, 30


class Sunlight:
    """Irradiance under passing clouds, at rounds counted from sunrise."""

    def __init__(self, client, count, seed, noise=0.0):
        self.nodes, self.draw, self.noise = scatter(count, seed), np.random.default_rng(seed), noise
        places = np.array([(node["x"], node["y"]) for node in self.nodes])
        waves = self.draw.normal(0, 2, (6, 2)) @ places.T
        self.patterns = np.cos(waves + self.draw.uniform(0, 6.3, (6, 1)))
        self.clouds = self.draw.normal(0, 1, 6)
        self.session = Session(client, nodes=self.nodes, stop={"target_sd": TARGET})

    def move_to(self, turn):
        self.time = T0 + STEP * turn
        self.clouds = 0.95 * self.clouds + 0.31 * self.draw.normal(0, 1, 6)
        clear = 0.8 + 0.06 * self.clouds @ self.patterns
        self.values = 800 * np.sin(np.pi * max(turn, 0) / 72) * clear
        self.values += self.draw.normal(0, self.noise + 0.01 * self.values)

    def tell(self, indices):
        readings = [
            {"node": f"n{i}", "value": round(self.values[i], 2), "time": self.time} for i in indices
        ]
        if readings:
            self.session.tell(readings)

    def watch_the_night(self, rounds):
        for turn in range(1 - rounds, 1):
            self.move_to(turn)
            self.tell(range(len(self.nodes)))

    def poll(self):
        unread = [node["id"] for node in self.nodes]
        while unread and (asked := self.session.ask(time=self.time, candidates=unread)):
            unread.remove(asked[0])
            self.tell([int(asked[0][1:])])

    def morning(self, rounds):
        """For each round, the map's error and the share of the values inside their intervals."""
        for turn in range(1, rounds + 1):
            self.move_to(turn)
            self.poll()
            nodes = self.session.estimate(time=self.time).values()
            mean, lower, upper = np.array([[n["mean"], n["lower"], n["upper"]] for n in nodes]).T
            inside = (lower <= self.values) & (self.values <= upper)
            yield np.sqrt(np.mean((mean - self.values) ** 2)), inside.mean()


def mornings(daemon, count, night, rounds, noise=0.0):
    for seed in range(3):
        field = Sunlight(daemon.client(checked=False), count, seed, noise)
        field.watch_the_night(night)
        yield np.transpose(list(field.morning(rounds)))


@pytest.mark.simulation
@pytest.mark.parametrize(("count", "night", "noise"), [(30, 160, 0), (300, 1, 0), (300, 8, 0.02)])
def test_the_first_sunrise_is_mapped_honestly(daemon, count, night, noise):
    errors, coverage = np.hstack(list(mornings(daemon, count, night, 18, noise)))
    assert coverage.mean() > 0.85
    assert np.sqrt(np.mean(errors**2)) < TARGET


@pytest.mark.simulation
def test_a_session_does_not_rest_on_lone_readings_that_only_find_the_level(daemon):
    """Dark days say that all nodes move as one, and one reading a round cannot deny it."""
    for errors, coverage in mornings(daemon, 30, 200, 48, noise=0.02):
        assert coverage[24:].mean() > 0.85
        assert np.sqrt(np.mean(errors**2)) < TARGET


def test_a_survey_that_finds_a_plume_at_last_keeps_its_empty_places(daemon):
    session = Session(daemon, nodes=scatter(200))
    session.tell([{"node": f"n{i}", "value": 0, "time": T0} for i in range(100)])
    for i in range(100, 104):
        session.tell({"node": f"n{i}", "value": i - 99, "time": T0})
    fit = session.get()
    assert fit["fit"]["working_set"] == 104 - fit["held"]
    assert fit["held"] < 4


def test_a_woken_session_is_the_same_after_a_restart(daemon):
    field = Sunlight(daemon, 30, 0)
    field.watch_the_night(20)
    list(field.morning(4))
    before = field.session.estimate(time=field.time)
    daemon.restart()
    after = field.session.estimate(time=field.time)
    for name, node in before.items():
        assert after[name]["mean"] == pytest.approx(node["mean"], abs=0.01 * node["sd"])
        assert after[name]["sd"] == pytest.approx(node["sd"], rel=0.01)
