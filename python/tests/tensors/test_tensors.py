"""Needs PyTorch and a CUDA GPU: `pytest python/tests/tensors`."""

import anyray
import numpy as np
import pytest
import torch
from guide import run_examples
from shapes import CUBE_TRIANGLES, CUBE_VERTICES, moved, random_rays


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.int32])
@pytest.mark.parametrize("place", ["cpu", "cuda:0"])
def test_tensors_come_back_on_their_own_device(random, place, dtype):
    def tensor(array):
        made = torch.tensor(array, device=place).to(dtype)
        return made.requires_grad_(made.is_floating_point())

    scene = anyray.Scene(device=torch.device("cuda:0"))
    mesh = scene.add_mesh(tensor(CUBE_VERTICES), torch.tensor(CUBE_TRIANGLES, device=place))
    scene.set_vertices(mesh, tensor(CUBE_VERTICES * 2))
    scene.set_transform(torch.tensor([0], device=place), tensor(moved([[1, 0, 0]])))
    origins, directions = (tensor(rays.T).T for rays in random_rays(random, 500, reach=6))
    lidar, poses = anyray.Lidar(tensor(np.eye(3))), tensor(moved([[0, 0, 0], [0, 1, 0]]))

    def ask(origins, directions, poses):
        world = torch.zeros(500, dtype=torch.int32, device=place)
        hits = (
            scene.cast(origins, directions, world=world),
            scene.cast_all(origins, directions),
            scene.scan(lidar, poses),
        )
        arrays = scene.occluded(origins, [0, 0, 1]), scene.count([0, 0, 9], directions), scene.contains(origins)
        return [*arrays, *(array for found in hits for array in vars(found).values())]

    arrays = ask(*(value.detach().double().cpu().numpy() for value in (origins, directions, poses)))
    for found, expected in zip(ask(origins, directions, poses), arrays, strict=True):
        assert found.device == torch.device(place)
        np.testing.assert_array_equal(found.cpu().numpy(), expected, strict=True)
    np.testing.assert_allclose(scene.scan(lidar, poses).t.cpu(), [[3, 2, 2], [3, 1, 2]], rtol=1e-6)


def test_the_guides_example_runs(cube):
    assert run_examples("python torch", {"scene": cube}) == 1


def test_the_default_device_honours_cuda_visible_devices(python):
    script = """
        import anyray
        try:
            print(anyray.Scene().device_name)
        except anyray.GpuError as error:
            print(error)
    """
    name, uuid = torch.cuda.get_device_name(0), f"GPU-{torch.cuda.get_device_properties(0).uuid}"
    assert python(script, CUDA_VISIBLE_DEVICES=uuid) == python(script, CUDA_VISIBLE_DEVICES="0") == name
    for hiding in "", "99":
        assert "NVIDIA" not in python(script, CUDA_VISIBLE_DEVICES=hiding)
