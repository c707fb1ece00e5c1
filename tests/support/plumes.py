"""Records of scattered stations, with and without a source. Each maker takes the generator and the
stations' points, and returns a row for each hour and the nodes nearest to its sources."""

import numpy as np

from support import diffusion


def nodes_text(points):
    return "id,x,y\n" + "".join(f"n{i},{x},{y}\n" for i, (x, y) in enumerate(points))


def apart(points):
    return np.linalg.norm(points[:, None] - points, axis=2)


def neighbour_weights(points, k=6):
    """Near to those that sonde derives from coordinates."""
    distance = apart(points)
    near = distance <= np.sort(distance, axis=1)[:, [k]]
    np.fill_diagonal(near, False)
    return (near | near.T) / (1 + (distance / np.median(distance[near])) ** 2)


def plume(rng, points, hours=30):
    """Puffs from a point in a veering wind, read with errors of a third, gaps and false spikes."""
    spacing = len(points) ** -0.5
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.12, hours))
    wind = rng.uniform(0.02, 0.06) * np.c_[np.cos(heading), np.sin(heading)]
    source = 0.5 - 0.25 * wind[0] / np.linalg.norm(wind[0]) + rng.uniform(-0.15, 0.15, 2)
    start, lasts = rng.integers(0, 10), rng.choice([0.25, 4, hours])
    growth = rng.uniform(0.15, 0.5) * spacing
    path, rows = np.vstack([[0, 0], wind.cumsum(0)]), np.zeros((hours, len(points)))
    for released in np.arange(start, min(start + lasts, hours - 1), 0.25):
        origin = [np.interp(released, np.arange(hours + 1), axis) for axis in path.T]
        for hour in range(int(released) + 1, hours):
            variance = (0.3 * spacing) ** 2 + growth**2 * (hour - released)
            squares = ((points - source - path[hour] + origin) ** 2).sum(1)
            rows[hour] += np.exp(-squares / (2 * variance)) / variance
    rows *= 10 / rows.max() * rng.lognormal(0, 0.3, rows.shape)
    rows += (rng.random(rows.shape) < 0.002) * rng.uniform(0, 2, rows.shape)
    if rng.random() < 0.5:
        rows += rng.normal(5, 0.5, len(points)) + rng.normal(0, 0.03, rows.shape)
    rows[rng.random(rows.shape) < rng.uniform(0, 0.3)] = np.nan
    return rows.round(2), [np.linalg.norm(points - source, axis=1).argmin()]


def spreading(rng, points, hours=30):
    """Heat from up to three nodes at one moment, on the graph itself."""
    sources = rng.choice(len(points), rng.integers(1, 4), replace=False)
    step = diffusion.heat_kernel(neighbour_weights(points), rng.uniform(0.2, 1))
    heat, rows = np.zeros(len(points)), np.zeros((hours, len(points)))
    heat[sources] = rng.uniform(5, 10, len(sources)) * rng.choice([1, 1, -1])
    for hour in range(rng.integers(0, hours - 3), hours):
        rows[hour] = heat = step @ heat
    return 20 + rows + rng.normal(0, 0.03, rows.shape), list(sources)


def separate(rng, points, hours=30):
    """Each row is a diffusion from two other nodes."""
    rows, sources = diffusion.diffuse(neighbour_weights(points), hours, rng, (2,), 25, 2)
    return rows, list(np.flatnonzero(sources[-1]))


def weather(rng, points, hours=30):
    """A smooth Gaussian field that changes slowly."""
    covariance = np.exp(-((apart(points) / rng.uniform(0.1, 0.5)) ** rng.choice([1, 2])))
    shocks = rng.standard_normal((hours, len(points)))
    rows = shocks @ np.linalg.cholesky(covariance + 1e-6 * np.eye(len(points))).T
    memory = rng.choice([0, 0.7, 0.95])
    for hour in range(1, hours):
        rows[hour] = memory * rows[hour - 1] + (1 - memory**2) ** 0.5 * rows[hour]
    return rows + rng.normal(0, 0.05, rows.shape), []


def smog(rng, points, hours=30):
    return np.exp(weather(rng, points, hours)[0]), []


def showers(rng, points, hours=30):
    return (np.maximum(weather(rng, points, hours)[0] - 0.5, 0) ** 2).round(2), []


def cold_front(rng, points, hours=30):
    """A step that crosses the whole network."""
    heading = rng.uniform(0, 2 * np.pi)
    due = hours / 2 + (points - 0.5) @ [np.cos(heading), np.sin(heading)] * rng.uniform(5, 25)
    rows = -5 * np.tanh(np.arange(hours)[:, None] - due) * rng.lognormal(0, 0.1, len(points))
    return rows + rng.normal(0, 0.1, rows.shape), []


def noise(rng, points, hours=30):
    return rng.standard_t(3, (hours, len(points))), []
