import pytest

from docgauge.catalogue import use_study


@pytest.fixture(scope="module", autouse=True)
def this_study(pytestconfig):
    with use_study(pytestconfig.rootpath):
        yield
