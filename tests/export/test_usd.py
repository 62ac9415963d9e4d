import numpy as np
import pytest
from pxr import Usd, UsdGeom, UsdShade

from tests.export import flights
from tests.export.flights import FPS, LENGTH, export, frame_at


@pytest.fixture(scope="module", params=["usdc", "usda"])
def stage(request, tmp_path_factory):
    return Usd.Stage.Open(str(export(tmp_path_factory.mktemp("usd") / f"flight.{request.param}")))


def instancer(stage):
    return UsdGeom.PointInstancer(stage.GetPrimAtPath("/Flight/Orns"))


def test_usd_itself_finds_the_living_in_their_places_and_banked(stage):
    orns = instancer(stage)
    assert (stage.GetEndTimeCode(), stage.GetTimeCodesPerSecond()) == (FPS, FPS)
    for code in range(FPS + 1):
        frame = frame_at(code / FPS)
        matrices = np.array(orns.ComputeInstanceTransformsAtTime(code, code))
        assert list(orns.GetIdsAttr().Get(code)) == list(frame.id)
        assert np.allclose(matrices[:, 3, :3], frame.position)
        assert np.allclose(matrices[:, 0, :3] / LENGTH, frame.heading, atol=3e-3)
        assert matrices[1, 1, 1] / LENGTH == pytest.approx(np.cos(np.arctan(1.5)), abs=3e-3)


def test_no_orn_is_seen_crossing_the_world(stage):
    orns = instancer(stage)

    def by_velocity(time):
        matrices = np.array(orns.ComputeInstanceTransformsAtTime(time * FPS, time * FPS))
        return dict(zip(orns.GetIdsAttr().Get(time * FPS), matrices[:, 3, :3], strict=True))

    def by_blending(time):
        code = time * FPS
        return dict(
            zip(orns.GetIdsAttr().Get(code), orns.GetPositionsAttr().Get(code), strict=True)
        )

    flights.assert_no_streak(by_velocity)
    flights.assert_no_streak(by_blending)


def test_a_change_of_colour_is_a_change_of_prototype(stage):
    orns = instancer(stage)
    for code, light in (3, (0.0052, 0.6867, 1)), (4, (1, 0.0887, 0.162)):
        path = orns.GetPrototypesRel().GetTargets()[orns.GetProtoIndicesAttr().Get(code)[0]]
        body = stage.GetPrimAtPath(path).GetChildren()[0]
        shader = (
            UsdShade.MaterialBindingAPI(body).ComputeBoundMaterial()[0].ComputeSurfaceSource()[0]
        )
        assert list(shader.GetInput("diffuseColor").Get()) == pytest.approx(light, abs=1e-3)


def test_the_camera_sees_the_whole_world(stage):
    frustum = UsdGeom.Camera(stage.GetPrimAtPath("/Flight/Camera")).GetCamera(0).frustum
    assert frustum.GetFOV(True) == pytest.approx(40, abs=1e-3)
    assert all(frustum.Intersects(tuple(map(float, at))) for at in frame_at(0).position)
