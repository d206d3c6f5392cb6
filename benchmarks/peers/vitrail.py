"""Vitrail, through its public interface, with the driver and method that it chooses."""

from __future__ import annotations

import numpy as np

import vitrail
from peers import Base
from workloads import F32, U8, Camera, Material, Mesh, Objects, PointLights, Scene, Sprites, Sun


def _camera(camera: Camera) -> vitrail.Camera:
    return vitrail.Camera.look_at(camera.eye, camera.target, fov_y=camera.fov_y, near=camera.near, far=camera.far)


class Adapter(Base):
    flags: tuple[str, ...] = ()

    def build(self, scene: Scene) -> None:
        # As in Godot, this setting is the side of an atlas with room for four maps.
        atlas = "rendering/lights_and_shadows/directional_shadow/size"
        settings = {atlas: 2 * scene.sun.shadow_size} if scene.sun else {}
        self.scene, self.main = scene, vitrail.Main.setup(["--headless", *self.flags], settings=settings)
        self.server = server = self.main.rendering_server
        server.set_default_clear_color((0, 0, 0))
        self.viewport = server.viewport_create()
        server.viewport_set_size(self.viewport, *scene.size)
        if scene.sprites:
            self.painter = vitrail.Painter(server)
            self.textures = [server.texture_2d_create(pixels) for pixels in scene.sprites.textures]
            return

        self.scenario, self.camera = server.scenario_create(), server.camera_create()
        self.cameras = [_camera(camera) for camera in scene.cameras]
        server.viewport_set_scenario(self.viewport, self.scenario)
        server.viewport_attach_camera(self.viewport, self.camera)
        meshes = np.array([self._mesh(mesh) for mesh in scene.meshes])
        materials = np.array([self._material(material) for material in scene.materials])
        if scene.objects:
            self._add_objects(scene.objects, meshes, materials)
        if scene.instances:
            self._add_multimesh(scene.instances, meshes[0], materials[0])
        if scene.sun:
            self._add_sun(scene.sun)
        if scene.lights:
            self._add_lights(scene.lights)

    def _mesh(self, mesh: Mesh) -> vitrail.RID:
        rid = self.server.mesh_create()
        self.server.mesh_add_surface_from_arrays(
            rid, mesh.positions, mesh.triangles, normals=mesh.normals, uvs=mesh.uvs
        )
        return rid

    def _material(self, material: Material) -> vitrail.RID:
        texture = None if material.texture is None else self.server.texture_2d_create(material.texture)
        return self.server.material_create(
            base_color=material.color, metallic=material.metallic, roughness=material.roughness, base_color_map=texture
        )

    def _add_objects(self, objects: Objects, meshes: np.ndarray, materials: np.ndarray) -> None:
        self.objects = self.server.instances_create(meshes[objects.mesh], self.scenario, objects.matrices[0])
        self.server.instances_set_material_overrides(self.objects, materials[objects.material])

    def _add_multimesh(self, copies: Objects, mesh: vitrail.RID, material: vitrail.RID) -> None:
        self.multimesh = self.server.multimesh_create()
        self.server.mesh_surface_set_material(mesh, 0, material)
        self.server.multimesh_set_mesh(self.multimesh, mesh)
        self.server.multimesh_set_transforms(self.multimesh, copies.matrices[0])
        self.server.instance_create(self.multimesh, self.scenario)

    def _add_sun(self, sun: Sun) -> None:
        # The workload describes one shadow map, so there is one cascade.
        light = self.server.directional_light_create(intensity=sun.intensity, shadow=sun.shadow, shadow_splits=1)
        self.server.instance_create(light, self.scenario, vitrail.Camera.look_at((0, 0, 0), sun.direction).transform)

    def _add_lights(self, lights: PointLights) -> None:
        create = self.server.omni_light_create
        bases = [create(color=color, intensity=lights.intensity, range=lights.range) for color in lights.colors]
        self.light_transforms = np.tile(np.eye(4, dtype=np.float32), (len(bases), 1, 1))
        self.lights = self.server.instances_create(bases, self.scenario, self.light_transforms)

    def _draw_sprites(self, sprites: Sprites, frame: int) -> None:
        rects = np.full((*sprites.centers.shape[1:3], 4), sprites.size, np.float32)
        rects[..., :2] = sprites.centers[frame] - sprites.size / 2
        with self.painter.begin(self.viewport):
            for texture, own in zip(self.textures, rects, strict=True):
                self.painter.draw_textures(texture, own)

    def update(self, frame: int) -> None:
        scene, server = self.scene, self.server
        if scene.sprites:
            return self._draw_sprites(scene.sprites, frame)
        server.camera_set(self.camera, self.cameras[frame % len(self.cameras)])
        if scene.objects and scene.objects.moving:
            server.instances_set_transforms(self.objects, scene.objects.matrices[frame])
        if scene.instances:
            server.multimesh_set_transforms(self.multimesh, scene.instances.matrices[frame])
        if scene.lights:
            self.light_transforms[:, :3, 3] = scene.lights.positions[frame]
            server.instances_set_transforms(self.lights, self.light_transforms)

    def render(self) -> U8:
        return self.server.viewport_render(self.viewport).color

    def render_views(self, count: int) -> list[tuple[U8, F32]]:
        frame = self.server.viewport_render(self.viewport, self.cameras[:count], outputs=("color", "depth"))
        return list(zip(frame.color, frame.depth, strict=True))
