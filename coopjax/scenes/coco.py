"""What COCO's files of boxes and of keypoints have in common."""

import msgspec


class CocoImage(msgspec.Struct):
    id: int | str
    file_name: str


class CocoCategory(msgspec.Struct):
    id: int | str
    name: str
