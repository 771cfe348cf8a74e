"""The `Scene` record, and the files that scenes come from and go to."""

from coopjax.scenes.scene import Camera, Objects, Outline, Scene
from coopjax.scenes.scene_file import SceneFile, write_scenes

__all__ = ["Camera", "Objects", "Outline", "Scene", "SceneFile", "write_scenes"]
