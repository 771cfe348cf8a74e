"""Cameras, boxes and their overlap: pure functions over any leading axes, safe under jit, vmap and grad."""

from coopjax.geometry.arrays import wrap_angle
from coopjax.geometry.bins import Binned, Bins, size_from_template, size_residual
from coopjax.geometry.boxes import (
    Box,
    align_box,
    box_corners,
    footprint,
    mirror_box,
    points_in_box,
    project_box,
    turn_box,
)
from coopjax.geometry.camera import (
    camera_angles,
    intrinsics,
    intrinsics_from_fov,
    pixel_rays,
    project_points,
    world_from_camera,
)
from coopjax.geometry.conversions import (
    box_from_mmdet3d,
    box_from_opencv,
    box_from_sunrgbd,
    box_to_mmdet3d,
    box_to_opencv,
    box_to_sunrgbd,
)
from coopjax.geometry.overlap import box_iou, box_nms, pairwise_box_iou
from coopjax.geometry.parametrization import center_from_image, image_from_center
from coopjax.geometry.rectangles import box2d_iou

__all__ = [
    "Binned",
    "Bins",
    "Box",
    "align_box",
    "box2d_iou",
    "box_corners",
    "box_from_mmdet3d",
    "box_from_opencv",
    "box_from_sunrgbd",
    "box_iou",
    "box_nms",
    "box_to_mmdet3d",
    "box_to_opencv",
    "box_to_sunrgbd",
    "camera_angles",
    "center_from_image",
    "footprint",
    "image_from_center",
    "intrinsics",
    "intrinsics_from_fov",
    "mirror_box",
    "pairwise_box_iou",
    "pixel_rays",
    "points_in_box",
    "project_box",
    "project_points",
    "size_from_template",
    "size_residual",
    "turn_box",
    "world_from_camera",
    "wrap_angle",
]
