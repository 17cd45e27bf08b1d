import pytest


@pytest.fixture(params=["mujoco", pytest.param("gazebo", marks=pytest.mark.gazebo)])
def engine(request):
    return request.param
