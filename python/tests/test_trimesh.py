import copy
import inspect
import pickle

import numpy as np
import pytest
import trimesh
from anyray.trimesh import RayMeshIntersector
from shapes import random_rays
from trimesh.ray import ray_pyembree, ray_triangle

METHODS = ["intersects_location", "intersects_id", "intersects_first", "intersects_any", "contains_points"]


@pytest.fixture
def mesh():
    return trimesh.creation.torus(1, 0.4, major_sections=24, minor_sections=12)


@pytest.mark.parametrize("method", ["__init__", *METHODS])
def test_the_arguments_are_trimeshs(method):
    function = getattr(ray_pyembree.RayMeshIntersector, method)
    # trimesh's timing decorator hides the signature in its closure.
    theirs = list(inspect.signature(inspect.getclosurevars(function).nonlocals.get("method", function)).parameters)
    assert list(inspect.signature(getattr(RayMeshIntersector, method)).parameters)[: len(theirs)] == theirs
    assert {name for name in vars(ray_pyembree.RayMeshIntersector) if name[0] != "_"} == set(METHODS)


@pytest.mark.parametrize("offset", [0, 4_000_000])
@pytest.mark.parametrize(
    ("method", "keywords"),
    [
        ("intersects_location", {}),
        ("intersects_location", {"multiple_hits": False}),
        ("intersects_id", {}),
        ("intersects_id", {"multiple_hits": False}),
        ("intersects_id", {"max_hits": 2, "return_locations": True}),
    ],
)
def test_hits_are_trimeshs_in_the_same_order(mesh, random, method, keywords, offset):
    origins, directions = random_rays(random, 1000)
    rays = origins + offset, directions
    mesh.apply_translation([offset] * 3)
    ours, theirs = (
        getattr(kind(mesh), method)(*rays, **keywords) for kind in (RayMeshIntersector, ray_pyembree.RayMeshIntersector)
    )
    assert len(theirs[0]) > 300
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-7, strict=True)


@pytest.mark.parametrize("reference", [ray_pyembree, ray_triangle])
def test_answers_for_each_ray_are_trimeshs(mesh, random, reference):
    ours, theirs, rays = RayMeshIntersector(mesh), reference.RayMeshIntersector(mesh), random_rays(random, 500)
    np.testing.assert_array_equal(ours.intersects_first(*rays), theirs.intersects_first(*rays))
    np.testing.assert_array_equal(ours.intersects_any(*rays), theirs.intersects_any(*rays), strict=True)
    points = rays[0] * [0.7, 0.7, 0.2]
    np.testing.assert_array_equal(ours.contains_points(points), theirs.contains_points(points), strict=True)


def test_no_hits_have_trimeshs_shapes(mesh):
    rays = [[9, 9, 9]], [[1, 0, 0]]
    theirs = ray_pyembree.RayMeshIntersector(mesh).intersects_location(*rays)
    for found, expected in zip(RayMeshIntersector(mesh).intersects_location(*rays), theirs, strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)
    with pytest.raises(ValueError, match="ray_directions"):
        RayMeshIntersector(mesh).intersects_any(np.ones((2, 3)), np.ones((3, 3)))


def test_it_serves_a_mesh_that_changes_and_is_copied(mesh):
    expected = trimesh.proximity.thickness(mesh, mesh.triangles_center, normals=mesh.face_normals, method="ray")
    mesh.ray = RayMeshIntersector(mesh)
    thickness = trimesh.proximity.thickness(mesh, mesh.triangles_center, normals=mesh.face_normals, method="ray")
    np.testing.assert_allclose(thickness, expected, rtol=1e-9)
    assert mesh.contains([[1, 0, 0], [3, 0, 0]]).tolist() == [True, False]
    mesh.vertices[:, 0] += 2
    for intersector in mesh.ray, copy.deepcopy(mesh.ray), pickle.loads(pickle.dumps(mesh.ray)):
        assert intersector.contains_points([[2, 0, 0], [3, 0, 0]]).tolist() == [False, True]
