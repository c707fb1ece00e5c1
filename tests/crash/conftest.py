import random

import pytest


@pytest.fixture
def chance(request):
    return random.Random(request.config.getoption("--seed"))
